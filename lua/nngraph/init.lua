---Networks as graphs of modules.
require('nn')
require('graph')
local nngraph = require('nngraph.public')

require('nngraph.modules')
require('nngraph.Node')
require('nngraph.syntax')
require('nngraph.gModule')
require('nngraph.drawing')

-- Torch7 had a file for each of these, and scripts require them.
for _, name in ipairs({ 'node', 'gmodule', 'nest', 'graphinspecting', 'simple_print' }) do
  package.loaded['nngraph.' .. name] = nngraph[name] or true
end

rawset(_G, 'nngraph', nngraph)

return nngraph
