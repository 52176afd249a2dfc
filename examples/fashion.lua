-- Reads Fashion-MNIST, or any four idx files like it, for the examples.
local paths = require('paths')
local torch = require('torch')

local fashion = { CLASSES = 10, FOLDER = '/usr/share/datasets/fashion-mnist' }

---@param holds any
---@param format string
---@param ... any
local function insist(holds, format, ...)
  if not holds then
    io.stderr:write(paths.basename(arg[0]), ': ', format:format(...), '\n')
    os.exit(1)
  end
end

---Finds a file by the words in its name, as they are spelt with dashes, dots or capitals.
---@param folder string
---@param set string
---@param content string
---@return string
local function findFile(folder, set, content)
  local names = paths.dir(folder) or {}
  table.sort(names)
  for _, name in ipairs(names) do
    local path = paths.concat(folder, name)
    if name:lower():find(('^%s.%s.idx'):format(set, content)) and paths.filep(path) then
      return path
    end
  end
  return insist(false, 'expected %s-%s-idx*-ubyte in %s', set, content, folder) --[[@as string]]
end

---@param path string
---@param rank integer
---@return torch.Tensor bytes One row for each item.
local function readIdx(path, rank)
  local ok, items = pcall(torch.load, path, 'idx')
  insist(ok, '%s', items)
  local fits = items:type() == 'torch.ByteTensor' and items:dim() == rank
  insist(fits, '%s: expected an idx file of bytes in %d dimensions', path, rank)
  return items:view(items:size(1), -1)
end

---@param folder string
---@param set string
---@param device table
---@return { images: torch.Tensor, labels: torch.Tensor }
local function loadSet(folder, set, device)
  local images = readIdx(findFile(folder, set, 'images'), 3):float():div(255):add(-0.3)
  local labels = readIdx(findFile(folder, set, 'labels'), 1):long():add(1)
  insist(images:size(1) == labels:size(1), 'expected one %s label for each image', set)
  insist(
    labels:max() <= fashion.CLASSES,
    'expected %s labels from 0 to %d',
    set,
    fashion.CLASSES - 1
  )
  return { images = images:to(device), labels = labels:to(device) }
end

---Each set has `images`, a row of floats for each, and `labels`, a column.
---@param folder string
---@param device table
---@return table training, table test
function fashion.load(folder, device)
  local training, test = loadSet(folder, 'train', device), loadSet(folder, 't10k', device)
  insist(test.images:size(2) == training.images:size(2), 'expected images of one size in both sets')
  return training, test
end

return fashion
