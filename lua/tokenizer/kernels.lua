---The functions of lua/native/tokenizer/text.h. Each takes a string with its length.
local extend = require('torch.extend')

local C = extend.library('tokenizer')
local kernels = { freeRegex = C.th_regex_free }

local TEXT = 'text: string, length: whole'

for key, overload in pairs({
  compile = {
    'caller: string, regex: cdata, ' .. TEXT .. ', isLiteral: boolean',
    call = C.th_regex_new,
  },
  find = {
    'caller: string, out offsets: LongTensor, regex: cdata, ' .. TEXT,
    call = C.th_regex_find,
  },
  normalize = {
    'out result: CharTensor, ' .. TEXT .. ', composes: boolean, isCompatible: boolean',
    call = C.th_text_normalize,
  },
  lower = { 'out result: CharTensor, ' .. TEXT, call = C.th_text_lower },
  repair = { 'out result: CharTensor, ' .. TEXT, call = C.th_text_repair },
  valid = { TEXT, number = C.th_text_valid },
  unfinished = { TEXT, number = C.th_text_unfinished },
}) do
  extend.internal(kernels, key, 'tokenizer.' .. key, overload)
end

return kernels
