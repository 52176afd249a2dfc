---The model that is traced: a copy that shares its parameters, so that the original stays as it was.
local extend = require('torch.extend')
local torch = require('torch')

local model = {}

local SHARED = { weight = true, bias = true, running_mean = true, running_var = true }
local DROPPED = { gradWeight = true, gradBias = true }

---Each table and tensor by its shortest path, as `t7` names them.
---@param root any
---@param prefix? string
---@return table<any, string>
function model.pathsIn(root, prefix)
  local found, queue = { [root] = prefix or '' }, { root }
  for _, parent in ipairs(type(root) == 'table' and queue or {}) do
    for _, key in ipairs(extend.sortedKeys(parent)) do
      local value = rawget(parent, key)
      if (type(value) == 'table' or torch.isTensor(value)) and not found[value] then
        local word = type(key) == 'table' and '[key]' or tostring(key):gsub('%c', '?')
        found[value] = (found[parent] == '' and '' or found[parent] .. '.') .. word
        queue[#queue + 1] = type(value) == 'table' and value or nil
      end
    end
  end
  return found
end

---@param original nn.Module
---@param paths table<any, string>
---@return nn.Module copy In the mode for evaluation.
---@return table<torch.Tensor, string> parameters The names of its tensors that are the original's.
---@return table<table, string> places The path of each of its tables.
function model.copy(original, paths)
  local twins, parameters, places = {}, {}, {}
  for value, path in pairs(paths) do
    local key = path:match('[^.]*$')
    if type(value) == 'table' then
      twins[value] = {}
      places[twins[value]] = path
    elseif key == 'output' or key == 'gradInput' then
      twins[value] = value.new()
    elseif SHARED[key] or DROPPED[key] or path:find('%f[%w]weights%.') then
      twins[value] = value.new(value)
      parameters[value] = not DROPPED[key] and value:dim() > 0 and value:isContiguous() and path
        or nil
    else
      twins[value] = value:clone()
    end
  end
  for value, twin in pairs(twins) do
    for key, field in next, type(value) == 'table' and value or {} do
      local isSizes = torch.type(field) == 'torch.LongStorage'
      twin[twins[key] or key] = twins[field]
        or isSizes and torch.LongStorage(#field):copy(field)
        or field
    end
    if type(value) == 'table' then
      setmetatable(twin, debug.getmetatable(value))
    end
  end
  twins[original]:evaluate()
  return twins[original], parameters, places
end

return model
