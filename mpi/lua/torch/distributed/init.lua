---Tensors and training across processes, on MPI.
local M = require('torch.distributed.library')
local Transfer = require('torch.distributed.Transfer')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local distributed = require('torch.distributed.public')
local p = require('torch.binding.parameters')

local define = require('torch.binding.definer')(distributed, 'distributed.')

declare.topic('The job')

for key, doc in pairs({
  rank = "This process's number, from 1.",
  size = 'How many ranks there are.',
}) do
  define(key, doc, {
    run = function()
      return M['th_mpi_' .. key]()
    end,
  })
end

define(
  'setTimeout',
  'How long this rank waits for the others before it raises: 1800 seconds at first.',
  {
    p.number('seconds'),
    run = function(name, seconds)
      Transfer.timeout = check.that(seconds > 0, name, 'seconds', 'a positive number', seconds)
    end,
  }
)

require('torch.distributed.operations')
require('torch.distributed.training')

return distributed
