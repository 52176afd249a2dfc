---Optimisers, and tools for watching them.
require('torch')
require('xlua')
local optim = require('optim.public')

require('optim.descent')
require('optim.adaptive')
require('optim.lineSearch')
require('optim.lbfgs')
require('optim.cg')
require('optim.FistaLS')
require('optim.cmaes')
require('optim.de')
require('optim.checkgrad')
require('optim.clipNorm')
require('optim.schedule')
require('optim.ConfusionMatrix')
require('optim.Logger')

-- Torch7 had a file for each name, and scripts require them.
for name, value in pairs(optim) do
  package.loaded['optim.' .. name] = value
end

rawset(_G, 'optim', optim)

return optim
