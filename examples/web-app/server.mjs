import { app, mcp } from "./app.mjs";

const server = app.listen(Number(process.env.PORT ?? 3000), "127.0.0.1", (error) => {
  if (error) throw error;
  console.log(`http://127.0.0.1:${server.address().port}/api/mcp`);
});

for (const signal of ["SIGTERM", "SIGINT"]) {
  process.once(signal, async () => {
    // First, since clients keep streams open, which the server would wait for.
    await mcp.drain();
    server.close();
  });
}
