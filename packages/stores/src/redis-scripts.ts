// Layout 1. A run is one hash, so a claim cannot outlive the journal that it guards. Its own fields never start with
// `#`. Instances of 0.1.0 know only the first three `#` fields, and none of the other keys, so whatever another key
// says of a run is checked against the run before it counts.
//
//   run:<key>             #holder, #until (when the claim lapses, by Redis's clock), #turn (the holder's last write),
//                         #cancel (the holder that was asked), #marks-until (when its marks' keys expire), #owner
//   marks:<key>           a set of the run's marks
//   mark:<mark>           a set of the keys of the runs that have the mark
//   share:<owner>         a hash of the characters of each run that nobody holds, with #chars and #position
//   share-order:<owner>   those runs, in the order in which they make way
//   share-expiry:<owner>  those runs, by when they expire
//
// KEYS[1] is what every key starts with, since the connection puts its prefix only before KEYS.
import { RUN_SHARE } from "#core/stores";

const BASE = `
local base, key = KEYS[1], ARGV[1]
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local function runOf(key) return base .. 'run:' .. key end
local function marksOf(key) return base .. 'marks:' .. key end
local function runsWith(mark) return base .. 'mark:' .. mark end
local function shareOf(owner)
  return base .. 'share:' .. owner, base .. 'share-order:' .. owner, base .. 'share-expiry:' .. owner
end
local function integer(number) return string.format('%d', number) end
local function keepUntil(name, at)
  if redis.call('PTTL', name) < at - now then redis.call('PEXPIRE', name, integer(at - now)) end
end
local run = runOf(key)
-- Added to a marked run's position, to put it after every run without marks.
local MARKED = 2 ^ 48

local function dropMarks(key)
  for _, mark in ipairs(redis.call('SMEMBERS', marksOf(key))) do redis.call('SREM', runsWith(mark), key) end
  redis.call('DEL', marksOf(key))
  redis.call('HDEL', runOf(key), '#marks-until')
end

local function leaveShare(owner, key)
  local share, order, expiry = shareOf(owner)
  local chars = redis.call('HGET', share, key)
  redis.call('ZREM', order, key)
  redis.call('ZREM', expiry, key)
  redis.call('HDEL', share, key)
  if chars then redis.call('HINCRBY', share, '#chars', integer(-chars)) end
  if redis.call('EXISTS', order) == 0 then redis.call('DEL', share, expiry) end
end`;

/** For the holder's scripts, whose arguments start with the key, the lease and the turn. */
const HOLDER = `${BASE}
local holder, leaseMs, ttlMs, turn = ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4]), ARGV[5]
local held = redis.call('HMGET', run, '#holder', '#until', '#turn', '#marks-until', '#owner')
local marksUntil = tonumber(held[4])

-- Marks get twice the time that the run has, so that few renewals have to visit them all.
local function keepFor(ms)
  redis.call('PEXPIRE', run, integer(ms))
  if not marksUntil or marksUntil > now + ms then return end
  marksUntil = now + 2 * ms
  for _, mark in ipairs(redis.call('SMEMBERS', marksOf(key))) do keepUntil(runsWith(mark), marksUntil) end
  keepUntil(marksOf(key), marksUntil)
  redis.call('HSET', run, '#marks-until', integer(marksUntil))
end

local function renew()
  redis.call('HSET', run, '#holder', holder, '#until', now + leaseMs, '#turn', turn)
  keepFor(leaseMs + ttlMs)
end`;

/** A holder may claim twice, since the reply to its first attempt can be lost. */
export const CLAIM = `${HOLDER}
if held[1] and held[1] ~= holder and tonumber(held[2]) > now then return 'busy' end
renew()
if held[5] then leaveShare(held[5], key) end
redis.call('HDEL', run, '#cancel', '#owner')
return redis.call('HGETALL', run)`;

/**
 * Then come the number of marks, the marks, and each field's name and text. A lapsed claim is still good until someone
 * else takes the run. A write that was given up on may arrive after a later one, over the old connection, and must not
 * undo it.
 */
export const WRITE = `${HOLDER}
if held[1] ~= holder or tonumber(held[3]) > tonumber(turn) then return 0 end
renew()
local lastMark = 6 + ARGV[6]
if lastMark > 6 then
  if not marksUntil then
    -- An expired run of the same key may have left some.
    dropMarks(key)
    marksUntil = now + 2 * (leaseMs + ttlMs)
    redis.call('HSET', run, '#marks-until', integer(marksUntil))
  end
  for i = 7, lastMark do
    redis.call('SADD', marksOf(key), ARGV[i])
    redis.call('SADD', runsWith(ARGV[i]), key)
    keepUntil(runsWith(ARGV[i]), marksUntil)
  end
  keepUntil(marksOf(key), marksUntil)
end
for i = lastMark + 1, #ARGV, 2 do redis.call('HSET', run, ARGV[i], ARGV[i + 1]) end
return 1`;

/** Then come the outcome, the owner and the characters, or none of them. */
export const RELEASE = `${HOLDER}
if held[1] ~= holder then return 0 end
local outcome, owner, chars = ARGV[6], ARGV[7], tonumber(ARGV[8])
local function delete(key)
  dropMarks(key)
  redis.call('DEL', runOf(key))
end

redis.call('HDEL', run, '#holder', '#until', '#turn')
local fields = redis.call('HLEN', run)
for _, name in ipairs({ '#cancel', '#marks-until', '#owner' }) do fields = fields - redis.call('HEXISTS', run, name) end
if outcome == 'delete' or fields == 0 then
  delete(key)
  return 1
end
if outcome == 'unmark' then
  dropMarks(key)
  marksUntil = nil
end
keepFor(ttlMs)
if not owner then return 1 end

local share, order, expiry = shareOf(owner)
leaveShare(owner, key)
for _, expired in ipairs(redis.call('ZRANGEBYSCORE', expiry, '-inf', integer(now))) do leaveShare(owner, expired) end
while redis.call('ZCARD', order) >= ${RUN_SHARE.maxRuns}
  or (redis.call('HGET', share, '#chars') or 0) + chars > ${RUN_SHARE.maxChars} do
  local first = redis.call('ZRANGE', order, 0, 0)[1]
  if not first then break end
  leaveShare(owner, first)
  local state = redis.call('HMGET', runOf(first), '#holder', '#owner')
  if not state[1] and state[2] == owner then delete(first) end
end

redis.call('HSET', run, '#owner', owner)
redis.call('HSET', share, key, integer(chars))
redis.call('HINCRBY', share, '#chars', integer(chars))
redis.call('ZADD', order, integer(redis.call('HINCRBY', share, '#position', 1) + (marksUntil and MARKED or 0)), key)
redis.call('ZADD', expiry, integer(now + ttlMs), key)
for _, name in ipairs({ share, order, expiry }) do keepUntil(name, now + ttlMs) end
return 1`;

/** After an empty key come the marks. A key may be in the reply twice. */
export const FIND_MARKED = `${BASE}
local found = {}
for i = 2, #ARGV do
  for _, key in ipairs(redis.call('SMEMBERS', runsWith(ARGV[i]))) do
    if redis.call('HEXISTS', runOf(key), '#marks-until') == 1 and redis.call('SISMEMBER', marksOf(key), ARGV[i]) == 1 then
      found[#found + 1] = key
    else
      redis.call('SREM', runsWith(ARGV[i]), key)
    end
  end
end
return found`;

export const UNMARK = `${BASE}
dropMarks(key)
local owner = redis.call('HGET', run, '#owner')
if not owner then return 1 end
local _, order = shareOf(owner)
local position = redis.call('ZSCORE', order, key)
if position then redis.call('ZADD', order, integer(position % MARKED), key) end
return 1`;

export const READ = `${BASE}
return redis.call('HGETALL', run)`;

/** Gives the renewal or an empty text, and 1 if a cancel was requested. */
export const HOLD_OF = `${BASE}
local held = redis.call('HMGET', run, '#holder', '#until', '#turn', '#cancel')
local renewal = held[1] and tonumber(held[2]) > now and table.concat(held, ':', 1, 3) or ''
return { renewal, held[4] and held[4] == (held[1] or held[4]) and 1 or 0 }`;

export const REQUEST_CANCEL = `${BASE}
local holder = redis.call('HGET', run, '#holder')
if holder then redis.call('HSET', run, '#cancel', holder) end
return 1`;
