-- Convolution and pooling against plain loops.
local nn = require('nn')
local property = require('spec.support.property')
local torch = require('torch')

-- Calls `visit(y, x, i, j)` for each element of a window that lies inside the image.
local function eachInWindow(layer, image, row, column, visit)
  for i = 1, layer.kH do
    for j = 1, layer.kW do
      local y = (row - 1) * layer.dH - layer.padH + (i - 1) * (layer.dilationH or 1) + 1
      local x = (column - 1) * layer.dW - layer.padW + (j - 1) * (layer.dilationW or 1) + 1
      if y >= 1 and y <= #image and x >= 1 and x <= #image[1] then
        visit(image[y][x], i, j)
      end
    end
  end
end

-- A table of the output's sizes, from a function of a sample, a plane and a position.
local function tabulate(output, input, element)
  local samples, result = input:totable(), output:totable()
  for b, sample in ipairs(result) do
    for plane, rows in ipairs(sample) do
      for row, values in ipairs(rows) do
        for column in ipairs(values) do
          values[column] = element(samples[b], plane, row, column)
        end
      end
    end
  end
  return result
end

local function drawConvolution(draw, most)
  local function pick(low, high)
    return draw:integer(low, high), draw:integer(low, high)
  end
  local groups, kW, kH = draw:pick({ 1, 1, 2, 3 }), pick(1, 4)
  local inputs, outputs = pick(1, most)
  local dW, dH = pick(1, 3)
  local padW, padH = pick(0, 3)
  local layer =
    nn.SpatialDilatedConvolution(inputs, outputs * groups, kW, kH, dW, dH, padW, padH, pick(1, 2))
  layer.groups, layer.nInputPlane = groups, inputs * groups
  return layer, draw:input('Double', { draw:integer(1, 3), inputs * groups, pick(7, 11) }, -1, 1)
end

describe('convolution #numeric', function()
  it(
    'follows its formula',
    property(function(draw)
      local layer, input = drawConvolution(draw, 3)
      local output, weight = layer:forward(input), layer.weight:totable()
      assert.close(
        tabulate(output, input, function(sample, plane, row, column)
          local sum, first =
            layer.bias[plane], math.floor((plane - 1) / #weight * layer.groups + 1e-9) * #weight[1]
          for from, filter in ipairs(weight[plane]) do
            eachInWindow(layer, sample[first + from], row, column, function(value, i, j)
              sum = sum + value * filter[i][j]
            end)
          end
          return sum
        end),
        output
      )
    end)
  )

  it(
    'gives in floats what it gives in doubles, in all three directions',
    property(function(draw)
      local layer, input = drawConvolution(draw, 20)
      local floats, gradient = layer:clone():float(), layer:forward(input):clone():uniform(-1, 1)
      assert.close(layer.output, floats:forward(input:float()):double(), 1e-4)
      assert.close(
        layer:backward(input, gradient),
        floats:backward(input:float(), gradient:float()):double(),
        1e-4
      )
      assert.close(layer.gradWeight, floats.gradWeight:double(), 1e-4)
      assert.close(layer.gradBias, floats.gradBias:double(), 1e-4)
    end, 60)
  )

  it('follows every change of a weight that it has reordered and kept', function()
    local net = nn.Sequential()
      :add(nn.SpatialConvolution(16, 16, 3, 3))
      :add(nn.SpatialConvolution(16, 16, 3, 3))
      :float()
    local weights, layer = net:getParameters(), net:get(2)
    -- stylua: ignore
    for _, change in ipairs({
      function() weights:mul(2) end,
      function() layer.weight[1][1][1][1] = 3 end,
      function() layer.weight:storage()[1] = 3 end,
      function() layer.weight:apply(math.abs) end,
      function() layer.weight:data()[5] = 4 end,
    }) do
      for _, side in ipairs({ 5, 6, 14 }) do
        local input = torch.randn(1, 16, side, 9):float()
        for _ = 1, 3 do net:forward(input) end
        change()
        assert.close(net:clone():double():forward(input:double()), net:forward(input):double(), 1e-3)
      end
    end
  end)

  it('is the same when the input is too large to unfold at once', function()
    local layer, input = nn.SpatialConvolution(8, 1, 5, 5), torch.randn(8, 70, 60)
    local output = layer:forward(input)
    assert.close(torch.xcorr2(input, layer.weight):add(layer.bias[1]), output)
    local gradInput = layer:backward(input, output)
    assert.close(torch.conv2(output, layer.weight:transpose(1, 2), 'F'), gradInput)
    assert.close(torch.xcorr2(input[3], output[1]), layer.gradWeight[1][3], 1e-10)
  end)
end)

describe('pooling #numeric', function()
  local function drawPooling(draw, class)
    local kW, kH = draw:integer(1, 4), draw:integer(1, 4)
    local layer = class(
      kW,
      kH,
      draw:integer(1, 3),
      draw:integer(1, 3),
      draw:integer(0, math.floor(kW / 2)),
      draw:integer(0, math.floor(kH / 2)),
      draw:integer(1, 2),
      draw:integer(1, 2)
    )
    local kind = draw:pick({ 'Float', 'Double' })
    local input = draw:input(
      kind,
      { draw:integer(1, 2), draw:integer(1, 3), draw:integer(7, 12), draw:integer(7, 70) }
    )
    return layer[draw:pick({ 'ceil', 'floor' })](layer):type(torch.type(input)), input
  end

  it(
    'takes the first greatest element of each window, or its NaN',
    property(function(draw)
      local layer, input =
        drawPooling(draw, draw:pick({ nn.SpatialMaxPooling, nn.SpatialDilatedMaxPooling }))
      input = input:clone():round():apply(function()
        return draw:chance(0.02) and draw:pick({ 0 / 0, -1 / 0 }) or nil
      end)
      local output, places = layer:forward(input), {}
      assert.identical(
        tabulate(output, input, function(sample, plane, row, column)
          local most, place = -1 / 0, 0
          eachInWindow(layer, sample[plane], row, column, function(value, i, j)
            if place == 0 or value > most or (value ~= value and most == most) then
              local y = (row - 1) * layer.dH - layer.padH + (i - 1) * (layer.dilationH or 1)
              most, place =
                value,
                y * input:size(4)
                  + (column - 1) * layer.dW
                  - layer.padW
                  + (j - 1) * (layer.dilationW or 1)
                  + 1
            end
          end)
          places[#places + 1] = place
          return most
        end),
        output
      )
      assert.identical(places, layer.indices:view(-1))
    end, 80)
  )

  it(
    'averages what each window holds',
    property(function(draw)
      local layer, input = drawPooling(draw, nn.SpatialAveragePooling)
      local output = layer:setCountExcludePad():forward(input)
      assert.close(
        tabulate(output, input, function(sample, plane, row, column)
          local sum, count = 0, 0
          eachInWindow(layer, sample[plane], row, column, function(value)
            sum, count = sum + value, count + 1
          end)
          return sum / math.max(count, 1)
        end),
        output
      )
    end)
  )
end)
