---What scripts take for granted under `th`. The package is the function that starts a prompt.
local extend = require('torch.extend')
extend.package('trepl')
require('xlua')
require('pl')
local show = require('trepl.show')
local variables = require('trepl.variables')

local prompt = require('trepl.prompt')

for name, value in pairs({
  print = show.print,
  require = require('trepl.relative'),
  help = require('trepl.help').show,
  who = variables.who,
  repl = prompt,
  setprintlevel = function(levels)
    show.levels = math.min(100, extend.check('setprintlevel', 'levels: number', levels))
  end,
}) do
  rawset(_G, name, value)
end
variables.ignorePresent()

return prompt
