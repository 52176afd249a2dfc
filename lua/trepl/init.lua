---What scripts take for granted under `th`. The package is the function that starts a prompt.
require('torch')
require('torch.binding.errors').addPackage('trepl')
require('xlua')
require('pl')
local check = require('torch.check')
local show = require('trepl.show')
local variables = require('trepl.variables')

local prompt = require('trepl.prompt')

for name, value in pairs({
  print = show.print,
  require = require('trepl.relative'),
  help = require('trepl.help'),
  who = variables.who,
  repl = prompt,
  setprintlevel = function(levels)
    show.levels = math.min(100, check.number('setprintlevel', 'levels', levels))
  end,
}) do
  rawset(_G, name, value)
end
variables.ignorePresent()

return prompt
