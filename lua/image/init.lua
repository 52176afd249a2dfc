---Pictures as tensors: files, geometry, colour and filters.
require('torch')
require('image.library')
require('xlua')
require('torch.binding.errors').addPackage('image')
local image = require('image.public')

require('image.files')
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
