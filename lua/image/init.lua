---Pictures as tensors: files, geometry, colour and filters.
local image = require('image.public')
require('image.kernels')
require('dok')
require('xlua')

require('image.files')
require('image.folder')
require('image.scale')
require('image.cut')
require('image.warp')
require('image.colour')
require('image.palettes')
require('image.filters')
require('image.drawing')
require('image.display')

rawset(_G, 'image', image)

return image
