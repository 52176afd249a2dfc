-- Returns a function from a batch of points to the probability that x or y is the larger in each.
local nn = require('nn')
local torch = require('torch')

-- A real program would call torch.load here.
local linear = nn.Linear(2, 2)
linear.weight:copy(torch.eye(2))
linear.bias:zero()
local model = nn.Sequential():add(linear):add(nn.SoftMax()):float()
model:evaluate()

return function(points)
  return model:forward(points)
end
