---A copy of what a script prints.
local extend = require('torch.extend')
local xlua = require('xlua.public')

---From now on, `print` and `io.write` also write to a file.
---@param path string
---@param append? boolean
function xlua.log(path, append)
  local file, problem = io.open(path, append and 'a' or 'w')
  if not file then
    return extend.raise('xlua.log', 'cannot open %s', problem)
  end
  file:setvbuf('no')
  local plainPrint, plainWrite = print, io.write
  rawset(_G, 'print', function(...)
    for i = 1, select('#', ...) do
      file:write(i > 1 and '\t' or '', tostring((select(i, ...))))
    end
    file:write('\n')
    plainPrint(...)
  end)
  rawset(io, 'write', function(...)
    file:write(...)
    return plainWrite(...)
  end)
end
