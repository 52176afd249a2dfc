-- The faster ways to convolve, against sums of shifted planes.
local F = require('nn.functional')
local property = require('spec.support.property')
local torch = require('torch')

-- The output and both gradients in doubles, one element of the filters at a time.
local function plainly(case)
  local x, weight, gradient = case.x:double(), case.weight:double(), case.gradient:double()
  local batch, inputs, rows, columns = unpack(x:size():totable())
  local top, left = unpack(case.options.padding)
  local padded = torch.zeros(batch, inputs, rows + 2 * top, columns + 2 * left)
  local function inside(planes)
    return planes:narrow(3, top + 1, rows):narrow(4, left + 1, columns)
  end
  inside(padded):copy(x)
  local output = case.bias:double():view(1, -1, 1, 1):expandAs(gradient):clone()
  local gradInput, gradWeight = padded:clone():zero(), weight:clone()
  local each = case.options.groups > 1
  local gap, step = case.options.dilation, case.options.stride
  for i = 1, weight:size(3) do
    for j = 1, weight:size(4) do
      local function shifted(planes)
        for dim, first in pairs({ [3] = (i - 1) * gap + 1, [4] = (j - 1) * gap + 1 }) do
          planes = planes:narrow(dim, first, (output:size(dim) - 1) * step + 1)
          planes = planes:unfold(dim, 1, step):select(5, 1)
        end
        return planes
      end
      local tap = weight:select(4, j):select(3, i)
      local seen = shifted(padded)
      output:add(torch.einsum(each and 'kz,bkyx->bkyx' or 'kc,bcyx->bkyx', tap, seen))
      shifted(gradInput):add(
        torch.einsum(each and 'kz,bkyx->bkyx' or 'kc,bkyx->bcyx', tap, gradient)
      )
      gradWeight
        :select(4, j)
        :select(3, i)
        :copy(torch.einsum(each and 'bkyx,bkyx->k' or 'bkyx,bcyx->kc', gradient, seen))
    end
  end
  return { output, inside(gradInput), gradWeight }
end

local function quickly(case)
  local output = F.conv2d(case.x, case.weight, case.bias, case.options)
  local gradients = torch.grad(function(p)
    return F.conv2d(p.x, p.weight, case.bias, case.options):dot(case.gradient)
  end)({ x = case.x, weight = case.weight })
  return { output, gradients.x, gradients.weight }
end

-- Whole numbers make every way exact, in floats too.
local function newCase(kind, sizes, filters, options)
  local function whole(...)
    return torch.Tensor(...):random(-3, 3):type('torch.' .. kind .. 'Tensor')
  end
  options.groups, options.dilation = options.groups or 1, options.dilation or 1
  options.stride = options.stride or 1
  local function positions(dim)
    local room = sizes[dim] + 2 * options.padding[dim - 2] - (filters[dim] - 1) * options.dilation
    return math.ceil(room / options.stride)
  end
  return {
    x = whole(unpack(sizes)),
    weight = whole(unpack(filters)),
    bias = whole(filters[1]),
    gradient = whole(sizes[1], filters[1], positions(3), positions(4)),
    options = options,
  }
end

local function drawManyPlanes(draw, size, stride)
  local batch, rows, columns = unpack(draw:pick({
    { draw:integer(3, 20), draw:integer(6, 9), draw:integer(6, 9) },
    { draw:integer(1, 2), draw:integer(6, 30), draw:integer(12, 30) },
    { 1, draw:integer(6, 12), draw:integer(200, 260) },
  }))
  local most = batch * rows * columns > 500 and 40 or draw:pick({ 40, 150, 280 })
  local inputs, outputs = draw:integer(16, most), draw:integer(16, draw:pick({ 20, 140 }))
  return newCase(
    draw:pick({ 'Float', 'Double' }),
    { batch, inputs, rows * stride - draw:integer(0, 1), columns * stride - draw:integer(0, 1) },
    { outputs, inputs, size, size },
    {
      stride = stride,
      padding = draw:chance(0.5) and { 1, 1 } or { draw:integer(0, 2), draw:integer(0, 2) },
    }
  )
end

local function assertAgrees(case)
  local expected, actual = plainly(case), quickly(case)
  for i, name in ipairs({ 'output', 'gradient of the input', 'gradient of the weight' }) do
    assert.is_true(expected[i]:equal(actual[i]:double()), name)
  end
end

describe('convolution #numeric', function()
  local threads = torch.getnumthreads()
  before_each(function()
    torch.manualSeed(1)
  end)
  after_each(function()
    torch.setnumthreads(threads)
  end)

  it(
    'is right with 3x3 filters and many planes',
    property(function(draw)
      torch.setnumthreads(draw:pick({ 1, 2, 5 }))
      assertAgrees(drawManyPlanes(draw, 3, 1))
    end, 24)
  )

  it(
    'is right with 4x4 filters in steps of 2',
    property(function(draw)
      torch.setnumthreads(draw:pick({ 1, 2, 5 }))
      assertAgrees(drawManyPlanes(draw, 4, 2))
    end, 20)
  )

  it(
    'is right with any other filters, to the same bits on any number of threads',
    property(function(draw)
      local inputs, side = draw:integer(1, 4), draw:pick({ 14, 14, 30, 170 })
      local case = newCase(
        'Double',
        { side > 30 and 1 or draw:integer(1, 20), inputs, side + draw:integer(0, 5), side },
        { draw:integer(1, 9), inputs, draw:integer(2, 7), draw:integer(1, 7) },
        {
          padding = { draw:integer(0, 3), draw:integer(0, 3) },
          stride = draw:integer(1, 3),
          dilation = draw:integer(1, 2),
        }
      )
      assertAgrees(case)
      case.x:normal()
      torch.setnumthreads(1)
      local alone = quickly(case)
      torch.setnumthreads(draw:pick({ 2, 5 }))
      for i, result in ipairs(quickly(case)) do
        assert.is_true(alone[i]:equal(result))
      end
    end)
  )

  it(
    'is right with filters of one element',
    property(function(draw)
      local inputs = draw:integer(1, 40)
      local sizes = { draw:integer(1, 3), inputs, draw:integer(9, 20), draw:integer(9, 20) }
      assertAgrees(
        newCase(
          draw:pick({ 'Float', 'Double' }),
          sizes,
          { draw:integer(1, 40), inputs, 1, 1 },
          { padding = { 0, 0 } }
        )
      )
    end, 20)
  )

  it(
    'is right with a filter for each plane',
    property(function(draw)
      local planes = draw:integer(2, 5)
      local sizes = { draw:integer(1, 3), planes, draw:integer(9, 20), draw:integer(9, 40) }
      assertAgrees(
        newCase(
          draw:pick({ 'Float', 'Double' }),
          sizes,
          { planes, 1, draw:integer(1, 5), draw:integer(1, 5) },
          {
            padding = { draw:integer(0, 2), draw:integer(0, 2) },
            dilation = draw:integer(1, 2),
            groups = planes,
          }
        )
      )
    end)
  )

  for size, stride in pairs({ [3] = 1, [4] = 2 }) do
    local filters = ('with %dx%d filters'):format(size, size)

    it(filters .. ' gives the same bits on any number of threads, and rounds little', function()
      local case = newCase(
        'Float',
        { 9, 40, 31, 32 },
        { 70, 40, size, size },
        { padding = { 1, 1 }, stride = stride }
      )
      for _, name in ipairs({ 'x', 'weight', 'gradient' }) do
        case[name]:normal()
      end
      torch.setnumthreads(1)
      local alone, exact = quickly(case), plainly(case)
      for _, count in ipairs({ 2, 7 }) do
        torch.setnumthreads(count)
        for i, result in ipairs(quickly(case)) do
          assert.is_true(alone[i]:equal(result))
          assert.is_true(exact[i]:dist(result:double()) < 1e-6 * exact[i]:norm())
        end
      end
    end)

    for _, kind in ipairs({ 'Float', 'Double' }) do
      it(filters .. ' keeps an infinity or a NaN of ' .. kind .. ' in its own windows', function()
        local case = newCase(
          kind,
          { 2, 16, 8 * stride, 8 * stride },
          { 16, 16, size, size },
          { padding = { 1, 1 }, stride = stride }
        )
        case.weight:abs():add(1)
        case.gradient:abs():add(1)
        -- Each value comes several times, so that the filters are kept in between.
        for _, value in ipairs({ 1, 1, 1, 1 / 0, 1 / 0, 0 / 0, 1, 1 }) do
          case.x[{ 2, 3, 2, 5 }] = value
          local expected = plainly(case)
          assert.identical(
            expected[1],
            F.conv2d(case.x, case.weight, case.bias, case.options):double()
          )
          assert.identical(expected[3], quickly(case)[3]:double())
        end
      end)
    end
  end
end)
