-- spec/peers/tokenizer_peer.lua compares trained tokenizers with the library that defines the format.
local alphabet = require('tokenizer.alphabet')
local cjson = require('cjson')
local property = require('spec.support.property')
local system = require('spec.support.system')
local tokenizer = require('tokenizer')
local torch = require('torch')

local function load(description)
  local loaded
  system.inFolder(function(folder)
    local text = type(description) == 'string' and description or cjson.encode(description)
    system.write(folder .. '/tokenizer.json', text)
    loaded = tokenizer.load(folder .. '/tokenizer.json')
  end)
  return loaded
end

local function byteLevel(merges)
  local vocab = {}
  for byte = 0, 255 do
    vocab[alphabet.spell(string.char(byte))] = byte
  end
  for i, pair in ipairs(merges) do
    local joined = type(pair) == 'string' and pair:gsub(' ', '') or table.concat(pair)
    vocab[joined] = vocab[joined] or 255 + i
  end
  return {
    model = { type = 'BPE', vocab = vocab, merges = merges },
    pre_tokenizer = { type = 'ByteLevel', add_prefix_space = false },
    decoder = { type = 'ByteLevel' },
    added_tokens = { { id = 999, content = '<end>', special = true, lstrip = true } },
  }
end

local function bert()
  local vocab = {}
  for i, token in ipairs({ '[UNK]', '[CLS]', '[SEP]', 'un', '##aff', '##able', 'cafe', '!', '中' }) do
    vocab[token] = i - 1
  end
  -- stylua: ignore
  return {
    model = {
      type = 'WordPiece', vocab = vocab, unk_token = '[UNK]', continuing_subword_prefix = '##',
      max_input_chars_per_word = 100,
    },
    normalizer = { type = 'BertNormalizer', clean_text = true, handle_chinese_chars = true, lowercase = true },
    pre_tokenizer = { type = 'BertPreTokenizer' },
    post_processor = { type = 'BertProcessing', cls = { '[CLS]', 1 }, sep = { '[SEP]', 2 } },
    decoder = { type = 'WordPiece', prefix = '##', cleanup = true },
    added_tokens = { { id = 1, content = '[CLS]', special = true }, { id = 2, content = '[SEP]', special = true } },
  }
end

local function tokensOf(t, text, options)
  local tokens = t:encode(text, options):totable()
  for i, position in ipairs(tokens) do
    tokens[i] = t:token(position)
  end
  return table.concat(tokens, ' ')
end

describe('a byte-level tokenizer', function()
  local t = load(byteLevel({ 'h i', { 'Ġ', 'hi' }, 'a a', 'aa aa' }))

  it("gives positions that are the file's ids plus 1", function()
    assert.identical(torch.LongTensor({ 257, 258, 34, 1000 }), t:encode('hi hi!  <end>'))
    assert.identical(torch.LongTensor(), t:encode(''))
    assert.same({ 1000, 1000 }, { t:position('<end>'), t:size() })
  end)

  it('leaves special tokens out of the text unless asked', function()
    assert.equal('hi', t:decode({ 257, 1000, 5000 }))
    assert.equal('hi<end>', t:decode({ 257, 1000 }, { special = true }))
  end)

  it('streams whole characters, and replaces broken ones', function()
    local next, pieces = t:stream(), {}
    for i, position in ipairs(t:encode('a€😀'):totable()) do
      pieces[i] = next(position)
    end
    assert.same({ 'a', '', '', '€', '', '', '', '😀' }, pieces)
    assert.same({ '', '', '\u{FFFD}' }, { next(0xE3), next(0x83), next() })
    assert.equal('\u{FFFD}\u{FFFD}a', t:decode({ 0x100, 0xE3, 0x83, 0x62 }))
  end)

  it('takes one long word', function()
    assert.equal(25000, t:encode(('a'):rep(1e5)):size(1))
  end)

  it('is still usable after a scope has ended', function()
    torch.scope(t.encode, t, ('a '):rep(4e4))
    assert.equal('hi', tokensOf(t, 'hi'))
  end)

  it(
    'merges the leftmost pair of the lowest rank until none is left',
    property(function(draw)
      local known, merges, ranks, symbols = { 'a', 'b' }, {}, {}, {}
      for rank = 1, 12 do
        merges[rank] = { draw:pick(known), draw:pick(known) }
        known[#known + 1], ranks[table.concat(merges[rank], ' ')] = table.concat(merges[rank]), rank
      end
      for i = 1, draw:integer(1, 60) do
        symbols[i] = draw:pick({ 'a', 'b' })
      end
      local word = table.concat(symbols)
      repeat
        local best, lowest = nil, math.huge
        for i = 1, #symbols - 1 do
          local rank = ranks[symbols[i] .. ' ' .. symbols[i + 1]] or math.huge
          best, lowest = rank < lowest and i or best, math.min(rank, lowest)
        end
        if best then
          symbols[best] = symbols[best] .. table.remove(symbols, best + 1)
        end
      until not best
      local trained = load(byteLevel(merges))
      assert.equal(table.concat(symbols, ' '), tokensOf(trained, word))
      assert.equal(word, trained:decode(trained:encode(word)))
    end)
  )
end)

describe('a WordPiece tokenizer', function()
  it('normalizes, splits and adds its template', function()
    local t = load(bert())
    assert.equal(
      '[CLS] un ##aff ##able cafe 中 ! [UNK] [SEP]',
      tokensOf(t, 'Unaffable\tCAFÉ中! unx')
    )
    assert.equal('un', tokensOf(t, 'un', { template = false }))
    assert.equal('unaffable cafe!', t:decode(t:encode('Unaffable café !')))
  end)

  it('truncates and pads as its file says, unless told not to', function()
    local description = bert()
    description.truncation = { max_length = 3 }
    description.padding = { strategy = { Fixed = 4 }, pad_id = 0, direction = 'Left' }
    local t = load(description)
    assert.equal('[UNK] [CLS] un [SEP]', tokensOf(t, 'un ! !'))
    assert.equal('[CLS] un ! ! [SEP]', tokensOf(t, 'un ! !', { truncate = false, pad = false }))
  end)
end)

describe('tokenizer.load', function()
  it('names the part that it does not support, or that is damaged', function()
    local split = { type = 'Split', behavior = 'Isolated', pattern = { Regex = '(' } }
    for _, case in ipairs({
      { 'model.type: expected one of BPE, WordPiece, got "Unigram"', 'type', 'Unigram' },
      { 'model.byte_fallback: expected false', 'byte_fallback', true },
      { 'model.merges[1]: expected two tokens', 'merges', { 'a a', 'a q' } },
      { 'model.vocab.a: expected a whole number', 'vocab', { a = -1 } },
      { 'got "Metaspace"', 'pre_tokenizer', { type = 'Metaspace' } },
      { 'pre_tokenizer.pattern.Regex: missing closing', 'pre_tokenizer', split },
    }) do
      local description = byteLevel({ 'a a' })
      local holder = description[case[2]] and description or description.model
      holder[case[2]] = case[3]
      assert.raises(case[1], load, description)
    end
    assert.raises('expected JSON', load, '{"model": ')
    assert.raises('model: expected an object', load, '{}')
    assert.raises('No such file', tokenizer.load, 'absent.json')
  end)

  it(
    'gives a tokenizer or its own error, whatever value is changed',
    property(function(draw)
      for _ = 1, 10 do
        local description = draw:chance(0.7) and bert() or byteLevel({ 'a a', { 'u', 'n' } })
        local holder, key = description, draw:pick(require('torch.extend').sortedKeys(description))
        while type(holder[key]) == 'table' and draw:chance(0.8) do
          holder, key = holder[key], draw:pick(require('torch.extend').sortedKeys(holder[key]))
        end
        holder[key] =
          draw:pick({ cjson.null, true, false, -1, 0.5, 7, '', 'x', {}, { 1 }, { a = 1 } })
        local ok, problem = pcall(function()
          local t = load(description)
          t:decode(t:encode('un aa [SEP] é <end>'))
        end)
        assert(ok or problem:find('tokenizer.load: ', 1, true), problem)
      end
    end)
  )
end)

describe('a tokenizer', function()
  it('refuses text that is not UTF-8, and positions below 1', function()
    local t = load(bert())
    assert.raises('text: expected UTF-8, got another encoding at byte 4', t.encode, t, 'caf\233')
    assert.raises('position: expected a whole number of 1 or more, got 0', t.decode, t, { 0 })
  end)
end)
