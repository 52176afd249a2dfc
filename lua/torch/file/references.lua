---The `.t7` format with some objects only named, for a reader that has them already.
local Reader = require('torch.file.Reader')
local Writer = require('torch.file.Writer')
local format = require('torch.file.format')

local references = {}

-- A reference is an instance with no payload, whose class name starts with this.
local MARK = '&'

---@class torch.ReferringWriter: torch.Writer
---@field refer fun(value: any): string?
local ReferringWriter = setmetatable({}, Writer)
ReferringWriter.__index = ReferringWriter

---@param value any
---@return integer?
function ReferringWriter:tagOf(value)
  return self.refer(value) and format.OBJECT or Writer.tagOf(self, value)
end

---@param file torch.File
---@param object any
---@param hook? function
function ReferringWriter:instance(file, object, hook)
  local reference = self.refer(object)
  if reference then
    return self:text(file, MARK .. reference)
  end
  return Writer.instance(self, file, object, hook)
end

---Writes the first object of a file.
---@param name string The function to name in errors.
---@param file torch.File
---@param value any
---@param refer fun(value: any): string? Sees every value, perhaps twice, and may name it.
function references.write(name, file, value, refer)
  local writer = Writer.of(file, ReferringWriter) --[[@as torch.ReferringWriter]]
  writer.refer = refer
  Writer.writeTo(file, value, nil, nil, name)
end

---Reads the first object of a file.
---@param name string
---@param file torch.File
---@param resolve fun(reference: string): any
---@return any
function references.read(name, file, resolve)
  Reader.of(file).classNamed = function(className)
    if className:sub(1, #MARK) ~= MARK then
      return Reader.classNamed(className)
    end
    return {
      __factory = function()
        return resolve(className:sub(#MARK + 1))
      end,
      read = function() end,
    }
  end
  return Reader.readFrom(file, name)
end

return references
