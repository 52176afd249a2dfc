---Views: tensors that share the storage of their source.
local C = require('torch.binding.library')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local errors = require('torch.binding.errors')
local lists = require('torch.binding.lists')
local p = require('torch.binding.parameters')
local types = require('torch.binding.types')

declare.topic('Views')

local fresh, result, x, dim = p.fresh(), p.result(), p.tensor('x'), p.integer('dim')

declare.method('narrow', {
  doc = '`size` slices of one dimension, from `first`.',
  lenient = true,
  { fresh, x, dim, p.integer('first'), p.integer('size'), call = C.th_narrow },
})

---@param name string
---@param view torch.Tensor
---@return number
local function onlyElement(name, view)
  return errors.number(name, C.th_tensor_get_flat, view, 1)
end

declare.method('select', {
  doc = 'One slice, without its dimension. Of a vector, a number.',
  lenient = true,
  {
    fresh,
    x,
    dim,
    p.integer('index'),
    run = function(view, source, along, index)
      errors.check('Tensor:select', C.th_select, view, source, along, index)
      return C.th_tensor_rank(source) == 1 and onlyElement('Tensor:select', view) or view
    end,
  },
})

declare.method('sub', {
  doc = 'A range of each leading dimension. Negative bounds count from the end.',
  {
    fresh,
    x,
    p.with(p.sizes('first1, last1, first2'), { text = 'integer...' }),
    run = function(view, source, count, bounds)
      check.that(count % 2 == 0, 'Tensor:sub', 'bounds', 'an even count', count)
      for along = 1, count / 2 do
        local first, last = bounds[2 * along - 2], bounds[2 * along - 1]
        errors.check(
          'Tensor:sub',
          C.th_slice,
          view,
          along == 1 and source or view,
          along,
          first,
          last
        )
      end
      return view
    end,
  },
})

declare.method('transpose', {
  doc = 'Exchanges two dimensions.',
  lenient = true,
  { fresh, x, dim, p.integer('other'), call = C.th_transpose },
})

declare.method('t', {
  doc = 'The transpose of a matrix.',
  lenient = true,
  {
    fresh,
    x,
    call = function(view, source)
      check.that(C.th_tensor_rank(source) == 2, 'Tensor:t', 'x', 'a matrix', source)
      return C.th_transpose(view, source, 1, 2)
    end,
  },
})

declare.both('permute', {
  doc = 'Puts the dimensions in the order given.',
  { result, x, p.sizes('dims'), call = C.th_permute },
})

declare.method('unfold', {
  doc = 'Windows of `size` elements, `step` apart, as a new last dimension.',
  lenient = true,
  { fresh, x, dim, p.integer('size'), p.integer('step'), call = C.th_unfold },
})

---Declares NAME, which takes sizes, and NAMEAs, which takes those of a tensor.
---@param name string
---@param doc string
---@param call function
local function declareSized(name, doc, call)
  declare.both(name, { doc = doc, { result, x, p.sizes('sizes'), call = call } })
  declare.both(name .. 'As', {
    doc = ('`%s` with the sizes of another tensor.'):format(name),
    {
      result,
      x,
      p.anyTensor('like'),
      call = function(view, source, like)
        local sizes = lists.sizesOf(like)
        return call(view, source, #sizes, lists.toArray(sizes, #sizes))
      end,
    },
  })
end

declareSized(
  'view',
  'Other sizes for a contiguous tensor. One may be -1, to be inferred.',
  C.th_view
)
declareSized(
  'expand',
  'Repeats dimensions of size 1, or adds leading ones, without a copy.',
  C.th_expand
)

declare.both('squeeze', {
  doc = 'Drops the dimensions of size 1, or one of them. Gives a number if none would be left.',
  {
    result,
    x,
    p.optional(dim),
    run = function(view, source, along)
      local lone = C.th_tensor_count(source) == 1 and (not along or C.th_tensor_rank(source) == 1)
      if along then
        errors.check('torch.squeeze', C.th_squeeze_dim, view, source, along)
      else
        errors.check('torch.squeeze', C.th_squeeze, view, source)
      end
      return lone and onlyElement('torch.squeeze', view) or view
    end,
  },
})

declare.both('unsqueeze', {
  doc = 'Inserts a dimension of size 1, which becomes `dim`.',
  { result, x, dim, call = C.th_unsqueeze },
})

---@param key string
---@param argument string
---@param doc string
---@param partSize fun(given: number, length: number): number
local function declareSplit(key, argument, doc, partSize)
  local name = 'torch.' .. key
  declare.both(key, {
    doc = doc .. ' A table that is given is emptied and reused.',
    {
      p.optional(p.table('parts')),
      x,
      p.integer(argument),
      p.integer('dim', 1),
      run = function(parts, source, given, along)
        errors.check(name, C.th_check_dim, source, along)
        check.that(given >= 1, name, argument, '1 or more', given)
        parts = parts or {}
        for old in pairs(parts) do
          parts[old] = nil
        end
        local length = C.th_tensor_size(source, along)
        local size = partSize(given, length)
        for first = 1, length, size do
          local part = types.of(source).newTensor()
          errors.check(
            name,
            C.th_narrow,
            part,
            source,
            along,
            first,
            math.min(size, length - first + 1)
          )
          parts[#parts + 1] = part
        end
        return parts
      end,
    },
  })
end

declareSplit(
  'split',
  'size',
  'A list of views of `size` slices each; the last may have fewer.',
  function(size)
    return size
  end
)

declareSplit(
  'chunk',
  'count',
  'A list of at most `count` views of equal size but for the last.',
  function(count, length)
    return math.ceil(length / count)
  end
)
