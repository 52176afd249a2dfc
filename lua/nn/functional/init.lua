---The layers of neural networks as functions with no state. See docs/functional.md.
require('nn')
local F = require('nn.functional.public')

require('torch.extend').topic('Functions')
require('nn.functional.activations')
require('nn.functional.attention')
require('nn.functional.crossEntropy')
require('nn.functional.linear')
require('nn.functional.normalisation')
require('nn.functional.windows')

return F
