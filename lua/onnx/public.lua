---The table that `require 'onnx'` returns, for the modules that fill it.
---@class onnx
---@field [string] any
local onnx = require('torch.extend').package('onnx')

return onnx
