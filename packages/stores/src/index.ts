export { RedisRunStore } from "./redis.js";
