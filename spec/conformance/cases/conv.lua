-- conv flips the kernel and xcorr does not. 'V' (valid, the default) shrinks the input and 'F' (full) grows it.
local FORMS = {
  [2] = {
    { 'one plane', { 3, 4 }, { 2, 3 } },
    { 'one kernel per plane', { 2, 3, 3 }, { 2, 2, 2 } },
    { 'a bank of kernels, summed over the planes', { 2, 3, 3 }, { 3, 2, 2, 2 } },
  },
  [3] = {
    { 'one volume', { 3, 2, 3 }, { 2, 2, 2 } },
    { 'one kernel per volume', { 2, 2, 3, 2 }, { 2, 2, 2, 1 } },
    { 'a bank of kernels, summed over the volumes', { 2, 2, 2, 3 }, { 3, 2, 1, 2, 2 } },
  },
}

local function small(kind, sizes)
  return drawn(kind, function(u)
    return math.floor(4 * u)
  end, unpack(sizes))
end

for rank = 2, 3 do
  for _, name in ipairs({ 'conv' .. rank, 'xcorr' .. rank }) do
    local single = FORMS[rank][1]

    for _, form in ipairs(FORMS[rank]) do
      for _, mode in ipairs({ 'V', 'F' }) do
        case(('%s %s of %s'):format(name, mode, form[1]), function()
          return torch[name](
            data('Int', unpack(form[2])):double(),
            data('Int', unpack(form[3])):double(),
            mode
          )
        end)
      end

      case(('%s of %s overwrites and returns a result'):format(name, form[1]), function()
        local x, kernel, result = small('Double', form[2]), small('Double', form[3]), torch.ones(50)
        torch[name](result, x, kernel)
        return rawequal(result[name](result, x, kernel), result), result
      end)
    end

    case(name .. ' as a method of each type', function()
      local results = {}
      for _, kind in ipairs(TYPES) do
        local x = small(kind, single[2])
        results[kind] = x[name](x, small(kind, single[3]))
      end
      return results
    end)

    case(name .. ' of strided operands', function()
      local x, kernel = data('Float', unpack(single[2])), data('Float', unpack(single[3]))
      return torch[name](x:transpose(1, 2), kernel:transpose(1, 2), 'F')
    end)

    case(name .. ' with a kernel as large as the input', function()
      return torch[name](data('Double', unpack(single[2])), data('Double', unpack(single[2])))
    end)

    case(name .. ' with a larger kernel is an error unless full', function()
      local x, kernel = small('Double', single[3]), small('Double', single[2])
      return raises(torch[name], x, kernel), torch[name](x, kernel, 'F')
    end)

    case(name .. ' with a bank for another number of planes is an error', function()
      local bank = FORMS[rank][3]
      return raises(torch[name], small('Double', bank[2]), small('Double', bank[3]):transpose(1, 2))
    end)

    case(name .. ' with an unknown mode is an error', function()
      return raises(torch[name], small('Double', single[2]), small('Double', single[3]), 'X')
    end)

    case(name .. ' of vectors is an error', function()
      return raises(torch[name], torch.ones(4), torch.ones(2))
    end)
  end
end

for _, name in ipairs({ 'conv2', 'xcorr2' }) do
  for _, mode in ipairs({ 'V', 'F' }) do
    case(name .. ' ' .. mode .. ' of a wide image', function()
      return torch[name](data('Float', 3, 19), data('Float', 3, 3), mode)
    end)
  end
end
