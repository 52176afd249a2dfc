---A data set that has one folder of pictures for each class.
local define = require('image.define')
local extend = require('torch.extend')
local image = require('image.public')
local paths = require('paths')
local torch = require('torch')

local MAX_DEPTH = 32

---@param folder string
---@return string[] sorted Without hidden files, or the folder that macOS adds to an archive.
local function entriesOf(folder)
  local entries = {}
  for entry in paths.files(folder) do
    entries[#entries + 1] = not entry:find('^%.') and entry ~= '__MACOSX' and entry or nil
  end
  table.sort(entries)
  return entries
end

---@param name string
---@param folder string
---@param files string[]
---@param depth integer
local function addPictures(name, folder, files, depth)
  if depth > MAX_DEPTH then
    extend.raise(
      name,
      '%s: expected at most %d levels of folders, got more, or a loop of links',
      folder,
      MAX_DEPTH
    )
  end
  for _, entry in ipairs(entriesOf(folder)) do
    local path = folder .. '/' .. entry
    if paths.dirp(path) then
      addPictures(name, path, files, depth + 1)
    elseif image.is_supported(entry:match('%.%w+$') or '') then
      files[#files + 1] = path
    end
  end
end

define.func(
  'folder',
  'Lists the pictures in a folder that has one subfolder for each class. It returns their sorted paths, a '
    .. "LongTensor of their labels from 1, and the classes' sorted names.",
  {
    'path: path',
    run = function(name, path)
      extend.expect(paths.dirp(path), name, 'path', 'a folder', path)
      local root, files, labels, classes = path:gsub('/*$', '/', 1), {}, {}, {}
      for _, entry in ipairs(entriesOf(root)) do
        if paths.dirp(root .. entry) then
          classes[#classes + 1] = entry
          addPictures(name, root .. entry, files, 1)
          for i = #labels + 1, #files do
            labels[i] = #classes
          end
        end
      end
      if not files[1] then
        extend.raise(
          name,
          '%s: expected subfolders with PNG, JPEG, PPM or PGM files, got none',
          path
        )
      end
      return files, torch.LongTensor(labels), classes
    end,
  }
)
