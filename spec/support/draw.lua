-- Seeded inputs for property specs. They owe nothing to the product's generator.
local reference = require('spec.support.reference')
local torch = require('torch')

local Draw = {}
Draw.__index = Draw

function Draw.new(seed)
  local draw = setmetatable({ state = seed * 7919 % 2147483646 + 1 }, Draw)
  draw:number(0, 1)
  return draw
end

function Draw:number(low, high)
  self.state = self.state * 48271 % 2147483647
  return low + (high - low) * self.state / 2147483647
end

function Draw:integer(low, high)
  return math.floor(self:number(low, high + 1))
end

function Draw:pick(list)
  return list[self:integer(1, #list)]
end

function Draw:chance(probability)
  return self:number(0, 1) < probability
end

function Draw:kind()
  return self:pick(reference.KINDS)
end

function Draw:permutation(count)
  local order = {}
  for i = 1, count do
    table.insert(order, self:integer(1, i), i)
  end
  return order
end

-- Mostly small, with one dimension that now and then passes a vector, a tile or a block.
function Draw:shape(rank)
  local sizes = {}
  for dim = 1, rank or self:pick({ 1, 1, 2, 2, 2, 3, 3, 4, 6 }) do
    sizes[dim] = self:integer(1, dim > 3 and 2 or 4)
  end
  local longest = #sizes <= 2 and self:pick({ 4, 20, 70, 150, 1100 }) or self:pick({ 4, 20 })
  sizes[self:integer(1, #sizes)] = self:integer(1, longest)
  return sizes
end

-- An uninitialised tensor whose dimensions may be permuted, padded and stepped.
function Draw:layout(kind, sizes)
  local strides, reach = {}, self:chance(0.2) and 2 or 1
  local order = self:chance(0.4) and self:permutation(#sizes)
  for i = #sizes, 1, -1 do
    local dim = order and order[i] or i
    strides[dim] = reach
    reach = reach * (sizes[dim] + (self:chance(0.2) and 1 or 0))
  end
  local storage = torch[kind .. 'Tensor'](reach + 3):fill(77):storage()
  return torch[kind .. 'Tensor'](
    storage,
    self:integer(1, 3),
    torch.LongStorage(sizes),
    torch.LongStorage(strides)
  )
end

-- Elements are from `low` to `high`, by default -9 (0 for Byte) to 9. It overlaps nothing.
function Draw:tensor(kind, sizes, low, high)
  low, high = low or (kind == 'Byte' and 0 or -9), high or 9
  return self:layout(kind, sizes):apply(function()
    return reference.BITS[kind] and self:integer(low, high) or self:number(low, high)
  end)
end

-- The same, but a dimension may be expanded.
function Draw:input(kind, sizes, low, high)
  if self:chance(0.15) then
    local thin = reference.with(sizes, self:integer(1, #sizes), 1)
    return self:tensor(kind, thin, low, high):expand(unpack(sizes))
  end
  return self:tensor(kind, sizes, low, high)
end

-- Other sizes of the same element count, which pair up and cannot also be broadcast.
function Draw:reshaped(sizes)
  local shuffled, clashes = {}, false
  for dim, from in ipairs(self:permutation(#sizes)) do
    shuffled[dim] = sizes[from]
    clashes = clashes or sizes[from] ~= sizes[dim] and math.min(sizes[from], sizes[dim]) > 1
  end
  return self:pick({ sizes, sizes, clashes and shuffled or sizes, { reference.count(sizes) } })
end

-- A result to pass in: empty, of the wrong sizes, or a strided view of the right ones.
function Draw:result(kind, sizes)
  local class = torch[kind .. 'Tensor']
  return self:chance(0.5) and self:layout(kind, sizes) or self:pick({ class(), class(3, 1, 2) })
end

-- Two views of one storage, which overlap in some way.
function Draw:overlapping(kind, sizes)
  local one, other = self:tensor(kind, sizes), self:layout(kind, sizes)
  local size = math.max(#one:storage(), #other:storage())
  local storage = self:tensor(kind, { size }):clone():storage()
  return one:set(storage, one:storageOffset(), one:size(), one:stride()),
    other:set(storage, other:storageOffset(), other:size(), other:stride())
end

return Draw
