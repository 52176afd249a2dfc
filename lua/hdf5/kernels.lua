---The functions and constants of lua/native/hdf5/datasets.h.
local extend = require('torch.extend')

local C = extend.library('hdf5')

---@type table<string, any>
local kernels = {}

for _, kind in ipairs({ 'ABSENT', 'GROUP', 'STRINGS', 'RECORDS', 'UNREADABLE', 'END', 'SCALAR' }) do
  kernels[kind] = C['TH_H5_' .. kind]
end

local AT, VALUE =
  'file: cdata, path: path', 'source: AnyTensor, asStrings: boolean, isScalar: boolean'

for key, parameters in pairs({
  open = AT .. ', creates: boolean, writes: boolean, external: boolean',
  close = 'file: cdata',
  describe = 'new facts: LongTensor, ' .. AT,
  list = AT .. ', attributes: boolean',
  read = AT .. ', [region: cdata], rank: whole',
  read_attribute = AT .. ', name: path',
  column_name = 'new name: CharTensor, file: cdata',
  take = 'out values: AnyTensor, [lengths: LongTensor], file: cdata',
  write = ('%s, %s, [chunk: LongTensor], level: integer'):format(AT, VALUE),
  write_attribute = ('%s, name: path, %s'):format(AT, VALUE),
  append = AT .. ', rows: AnyTensor',
  make_group = AT,
  commit = 'file: cdata',
  roll_back = 'file: cdata',
}) do
  local overload = { 'caller: string, ' .. parameters, call = C['th_h5_' .. key] }
  extend.internal(kernels, key:gsub('_(%l)', string.upper), 'hdf5.' .. key, overload)
end
extend.internal(kernels, 'next', 'hdf5.next', { 'file: cdata', number = C.th_h5_next })

return kernels
