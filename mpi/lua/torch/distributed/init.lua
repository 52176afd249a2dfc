---Tensors and training across processes, on MPI.
local M = require('torch.distributed.library')
local Transfer = require('torch.distributed.Transfer')
local distributed = require('torch.distributed.public')
local extend = require('torch.extend')

local define = extend.definer(distributed, 'distributed.')

extend.topic('The job')

for key, doc in pairs({
  rank = "This process's number, from 1.",
  size = 'How many ranks there are.',
}) do
  define(key, doc, {
    '',
    run = function()
      return M['th_mpi_' .. key]()
    end,
  })
end

define(
  'setTimeout',
  'How long this rank waits for the others before it raises: 1800 seconds at first.',
  {
    'seconds: number',
    run = function(name, seconds)
      Transfer.timeout = extend.expect(seconds > 0, name, 'seconds', 'a positive number', seconds)
    end,
  }
)

require('torch.distributed.operations')
require('torch.distributed.training')

return distributed
