---Plots of tensors, drawn by the gnuplot program.
local gnuplot = require('gnuplot.public')

require('gnuplot.plots')
require('gnuplot.settings')

rawset(_G, 'gnuplot', gnuplot)

return gnuplot
