-- Sentence vectors from a BERT-family model, in a folder as Hugging Face saves one.
--
--   th examples/embed.lua FOLDER [FILE]        writes a vector for each line of the file or the input
--   th examples/embed.lua FOLDER FILE QUERY    writes the lines, the most like the query first
local F = require('nn.functional')
local paths = require('paths')
local torch = require('torch')

local Folder, fail = paths.dofile('support/Folder.lua'), paths.dofile('support/fail.lua')

local path, file, query = arg[1], arg[2], arg[3]
if not path or path:find('^%-') or arg[4] then
  fail('expected the arguments FOLDER [FILE [QUERY]]')
end

local folder = Folder.open(path)
local config = folder.config
Folder.expect('model_type', config.model_type, 'bert', 'roberta')
Folder.expect('hidden_act', config.hidden_act, 'gelu', 'gelu_new', 'gelu_pytorch_tanh')
Folder.expect('position_embedding_type', config.position_embedding_type, 'absolute')
Folder.expect('is_decoder', config.is_decoder, false)
local heads = folder:count('num_attention_heads')
local approximation = (config.hidden_act or 'gelu') == 'gelu' and 'none' or 'tanh'

-- A model that was saved for a task has a prefix and more layers, and an old one has other names.
folder:mapWeights(function(name)
  name =
    name:gsub('^bert%.', ''):gsub('^roberta%.', ''):gsub('gamma$', 'weight'):gsub('beta$', 'bias')
  return (name:find('^encoder%.') or name:find('^embeddings%.') and not name:find('_ids$')) and name
    or nil
end)

---@param f function F.linear or F.layerNorm.
---@param name string
---@param eps? number
---@return fun(x: torch.Tensor): torch.Tensor
local function layer(f, name, eps)
  local weight, bias = folder:take(name .. '.weight'), folder:take(name .. '.bias')
  return function(x)
    return f(x, weight, bias, eps)
  end
end

---@param name string
---@return fun(x: torch.Tensor): torch.Tensor
local function norm(name)
  return layer(F.layerNorm, name .. '.LayerNorm', config.layer_norm_eps or 1e-12)
end

---@param prefix string
---@return fun(x: torch.Tensor): torch.Tensor
local function newBlock(prefix)
  local dense = {}
  for _, name in ipairs({ 'query', 'key', 'value' }) do
    dense[name] = layer(F.linear, prefix .. 'attention.self.' .. name)
  end
  for _, name in ipairs({ 'attention.output', 'intermediate', 'output' }) do
    dense[name] = layer(F.linear, prefix .. name .. '.dense')
  end
  local firstNorm, secondNorm = norm(prefix .. 'attention.output'), norm(prefix .. 'output')
  return function(x)
    local function asHeads(name)
      return dense[name](x):view(x:size(1), heads, -1):transpose(1, 2)
    end
    local seen = F.attention(asHeads('query'), asHeads('key'), asHeads('value'))
    local h = firstNorm(dense['attention.output'](seen:transpose(1, 2):reshape(x:size())):add(x))
    return secondNorm(dense.output(F.gelu(dense.intermediate(h), approximation)):add(h))
  end
end

local words = folder:take('embeddings.word_embeddings.weight')
local places = folder:take('embeddings.position_embeddings.weight')
local firstSentence = folder:take('embeddings.token_type_embeddings.weight')[1]:float()
local blocks = { norm('embeddings') }
for i = 1, folder:count('num_hidden_layers') do
  blocks[i + 1] = newBlock(('encoder.layer.%d.'):format(i - 1))
end
folder:expectAllTaken()
if config.model_type == 'roberta' then -- Its positions start after that of the padding.
  places = places:sub((config.pad_token_id or 1) + 2, -1)
end

-- A folder from sentence-transformers says how the tokens' vectors become one. The default is the mean.
local pooling, isNormalised, settings =
  'mean', false, folder:json('sentence_bert_config.json') or {}
for _, module in ipairs(folder:json('modules.json') or {}) do
  local kind = module.type:match('[^.]*$')
  Folder.expect('modules.json: type', kind, 'Transformer', 'Pooling', 'Normalize')
  isNormalised = isNormalised or kind == 'Normalize'
  if kind == 'Pooling' then
    local modes = folder:json(module.path .. '/config.json') or fail('%s is missing', module.path)
    local chosen = { modes.pooling_mode }
    for key, isOn in pairs(modes) do
      chosen[#chosen + 1] = isOn and key:gsub('_tokens?$', ''):match('^pooling_mode_(.*)') or nil
    end
    pooling = table.concat(chosen, ' and ')
    Folder.expect('pooling_mode', pooling, 'mean', 'max', 'cls')
  end
end
Folder.expect('do_lower_case', settings.do_lower_case, false)
local tokenizer = folder:tokenizer()
local limit = math.min(places:size(1), settings.max_seq_length or math.huge)

---@param sentence string
---@return torch.Tensor
local function embed(sentence)
  local tokens = tokenizer:encode(sentence, { truncate = false, pad = false })
  if tokens:nElement() > limit then -- A long text is cut, and keeps the token that ends it.
    tokens[limit] = tokens[tokens:size(1)]
    tokens = tokens:sub(1, limit)
  end
  local x = F.embedding(tokens, words):float()
  x:add(firstSentence):add(places:sub(1, tokens:size(1)):float())
  for _, block in ipairs(blocks) do
    x = torch.scope(block, x) -- Its temporaries are released at once.
  end
  local vector = (pooling == 'cls' and x or x[pooling](x, 1))[1]
  return isNormalised and vector / vector:norm() or vector
end

local wanted, lines, scores = query and embed(query), {}, {}
local text = paths.dofile('support/text.lua').read(file)
for line in text:gsub('[^\n]$', '%0\n'):gmatch('(.-)\n') do
  torch.scope(function()
    if not wanted then
      local numbers = embed(line):totable()
      for i, number in ipairs(numbers) do
        numbers[i] = ('%.7g'):format(number)
      end
      io.write(table.concat(numbers, ' '), '\n')
      io.flush()
    elseif line:find('%S') then
      local vector = embed(line)
      lines[#lines + 1], scores[#lines + 1] =
        line, vector:dot(wanted) / vector:norm() / wanted:norm()
    end
  end)
end
for _, i in ipairs(scores[1] and torch.Tensor(scores):argsort(1, true):totable() or {}) do
  io.write(('%.4f\t%s\n'):format(scores[i], lines[i]))
end
