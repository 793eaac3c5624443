-- Everyday work for an interpreter: words, records, trees and a sieve. Usage: tasks.lua SEED ROUNDS
local seed, rounds = tonumber(arg[1]), tonumber(arg[2])
local state = seed
local function random(limit)
  state = (state * 1103515245 + 12345) % 2147483648
  return state // 256 % limit + 1
end

local function word()
  local letters = {}
  for i = 1, 1 + random(3 + seed) do letters[i] = string.char(96 + random(8 + 2 * seed)) end
  return table.concat(letters)
end

local function count_words(size)
  local words, counts, distinct = {}, {}, {}
  for i = 1, size do words[i] = word() end
  local text = table.concat(words, " ")
  for found in text:gmatch("%a+") do counts[found] = (counts[found] or 0) + 1 end
  for found in pairs(counts) do distinct[#distinct + 1] = found end
  table.sort(distinct, function(a, b)
    if counts[a] ~= counts[b] then return counts[a] > counts[b] end
    return a < b
  end)
  return #distinct + #text:gsub("(%a)(%a+)", function(a, b) return a:upper() .. b end)
end

local Account = {}
Account.__index = Account
function Account:add(amount) self.balance = self.balance + amount * self.rate end
function Account:__tostring() return string.format("%s:%d", self.name, self.balance // 1) end

local function keep_books(size)
  local accounts, length = {}, 0
  for i = 1, 500 do
    accounts[i] = setmetatable({ name = word(), balance = 0, rate = random(100) / 64 }, Account)
  end
  for i = 1, size do
    local account = accounts[random(#accounts)]
    account:add(random(1000) - 400)
    if i % (8 * seed) == 0 then length = length + #tostring(account) end
  end
  return length
end

local function insert(node, key)
  if not node then return { key = key } end
  if key < node.key then node.left = insert(node.left, key) else node.right = insert(node.right, key) end
  return node
end

local function walk(node)
  if not node then return end
  walk(node.left)
  coroutine.yield(node.key)
  walk(node.right)
end

local function sort_by_tree(size)
  local root, sum = nil, 0
  for _ = 1, size do root = insert(root, random(1000000)) end
  for key in coroutine.wrap(function() walk(root) end) do sum = (sum * 31 + key) % 1000003 end
  return sum
end

local function count_primes(size)
  local composite, count = {}, 0
  for i = 1, size do composite[i] = false end
  for i = 2, size do
    if not composite[i] then
      count = count + 1
      for multiple = i * i, size, i do composite[multiple] = true end
    end
  end
  return count
end

local sum = 0
for _ = 1, rounds do
  sum = sum + count_words(20000 + 5000 * seed) + keep_books(200000 // seed)
  sum = sum + sort_by_tree(15000 + 5000 * seed) + count_primes(400000 // seed)
end
print(sum)
