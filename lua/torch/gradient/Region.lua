---Where a tensor lies in a traced storage, and its part of that storage's gradient.
---
---A gradient has the layout of its storage. So views share gradients as they share elements, and
---need no derivatives of their own.
local C = require('torch.binding.library')
local door = require('torch.binding.door')
local lists = require('torch.binding.lists')
local scopes = require('torch.binding.scopes')
local steps = require('torch.tensor.steps')
local torch = require('torch.public')
local types = require('torch.binding.types')

local NAME = 'torch.grad'

---A storage, from one overwriting of all its elements to the next.
---@class torch.Version
---@field element torch.ElementType
---@field size integer
---@field gradient? torch.Tensor It is contiguous, and has `size` elements. Nil means zeros.
---@field isArgument? boolean

---@class torch.Region
---@field version torch.Version
---@field offset integer
---@field count integer
---@field sizes integer[]
---@field strides? integer[] Nil if it is contiguous.
local Region = {}
Region.__index = Region

---@param version torch.Version
---@param x torch.Tensor
---@return torch.Region
function Region.of(version, x)
  local sizes, strides = lists.sizesOf(x), nil
  if not C.th_is_contiguous(x) then
    strides = {}
    for dim = 1, #sizes do
      strides[dim] = C.th_tensor_stride(x, dim)
    end
  end
  version.size = math.max(version.size, C.th_lua_storage_size(x))
  local offset, count = C.th_lua_offset(x), C.th_tensor_count(x)
  local region =
    { version = version, offset = offset, count = count, sizes = sizes, strides = strides }
  return setmetatable(region, Region)
end

---@param other torch.Region
---@return boolean
function Region:equals(other)
  local function text(region)
    return table.concat(region.sizes, ' ') .. '/' .. table.concat(region.strides or {}, ' ')
  end
  return self.version == other.version and self.offset == other.offset and text(self) == text(other)
end

---@return boolean overlaps Whether two of its elements may be one.
function Region:overlapsItself()
  local strides, order, reach = self.strides or {}, {}, 0
  for dim in ipairs(strides) do
    order[#order + 1] = self.sizes[dim] > 1 and dim or nil
  end
  table.sort(order, function(one, other)
    return strides[one] < strides[other]
  end)
  for _, dim in ipairs(order) do
    if strides[dim] <= reach then
      return true
    end
    reach = reach + strides[dim] * (self.sizes[dim] - 1)
  end
  return false
end

---@return boolean
function Region:isWhole()
  return not self.strides and self.count == self.version.size
end

---@return torch.Tensor uninitialised With the sizes and type of the region.
function Region:newTensor()
  return self.version.element.newTensor():resize(unpack(self.sizes))
end

---A view of its part of the gradient, which is made if there is none yet.
---@param sizes? integer[] Smaller ones.
---@return torch.Tensor
function Region:gradient(sizes)
  local version, rank = self.version, #self.sizes
  version.gradient = version.gradient or version.element.newUnscoped():zeros(version.size)
  local view, strides =
    version.element.newTensor(), self.strides and lists.toArray(self.strides, rank)
  local array = lists.toArray(sizes or self.sizes, rank)
  if C.th_lua_restride(view, version.gradient, self.offset, rank, array, strides) ~= 0 then
    door.raiseLast(NAME)
  end
  return view
end

---Sums over the dimensions along which a tensor of `sizes` was broadcast.
---@param g torch.Tensor
---@param sizes integer[]
---@return torch.Tensor
local function sumTo(g, sizes)
  local skipped = g:dim() - #sizes
  for dim = 1, g:dim() do
    g = g:size(dim) > (sizes[dim - skipped] or 1) and g:sum(dim) or g
  end
  return g
end

---@param g any What a rule gave.
---@return torch.Tensor g Of the region's type. It has as many elements, or broadcasts to them.
function Region:fit(g)
  local element = self.version.element
  if not torch.isTensor(g) then
    return element.newTensor():resize(1):fill(g)
  elseif C.th_tensor_count(g) > self.count then
    g = self.count == 1 and g:contiguous():view(-1):sum(1) or sumTo(g, self.sizes)
  end
  return types.of(g) == element and g or steps.convert(NAME, element.newTensor(), g)
end

---Adds to its part of the gradient.
---@param g torch.Tensor From `fit`, and made by `newUnscoped`. It is taken over.
function Region:add(g)
  local version = self.version
  if not version.gradient and self:isWhole() then
    if C.th_tensor_count(g) == self.count and C.th_lua_is_sole(g) then
      version.gradient = g
      return
    end
    version.gradient = version.element.newUnscoped():resize(unpack(self.sizes)):copy(g)
  else
    -- An expanded dimension is summed first, as adding into it would go one element at a time.
    local sizes, total = {}, g
    for dim, stride in ipairs(self.strides or {}) do
      sizes[dim] = stride == 0 and 1 or self.sizes[dim]
      if sizes[dim] < self.sizes[dim] then
        total = (rawequal(total, g) and self:newTensor():copy(g) or total):sum(dim)
      end
    end
    self:gradient(sizes[1] and sizes):add(total)
  end
  scopes.release(g)
end

return Region
