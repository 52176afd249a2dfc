-- The examples of transformers and of a classifier. spec/peers/models_peer.lua compares the first
-- with the library that defines their folders.
local alphabet = require('tokenizer.alphabet')
local cjson = require('cjson')
local image = require('image')
local paths = require('paths')
local system = require('spec.support.system')
local torch = require('torch')

require('nn')
require('optim')

local function example(name, folder, arguments, before)
  local script = paths.concat('examples', name .. '.lua')
  return system.try(
    ('cd %s && %s %s %s %s'):format(folder, system.th, before or '', script, arguments)
  )
end

describe('examples/gpt.lua', function()
  local SMALL = 'text --layers 1 --width 16 --heads 2 --length 8 --temperature 0.1 --sample 14 '

  it('learns a text, and samples again from its checkpoint', function()
    system.inFolder(function(folder)
      system.write(folder .. '/text', ('héllo!\n'):rep(9))
      local output = example('gpt', folder, SMALL .. '--steps 120 --rate 0.02')
      assert.matches('\n\nhéllo!\nhéllo!\n\n$', output)
      local saved = torch.load(folder .. '/gpt.safetensors')
      assert.same({ 64, 16 }, saved['blocks.1.mlp.up']:size():totable())
      local again = SMALL .. '--steps 0 --load gpt.safetensors'
      assert.equal('\nhéllo!\nhéllo!\n\n', (example('gpt', folder, again)))
      assert.matches('has no blocks.2', (example('gpt', folder, again .. ' --layers 2')))
    end)
  end)
end)

-- Saves random weights of these sizes, and a tokenizer that has a token for each of `letters`.
local function saveModel(folder, config, sizes, letters)
  local weights, vocab = {}, {}
  torch.manualSeed(1)
  for _, name in ipairs(require('torch.extend').sortedKeys(sizes)) do
    weights[name] = torch.randn(unpack(sizes[name])):bfloat16()
  end
  for i = 1, #letters do
    vocab[alphabet.spell(letters:sub(i, i))] = i - 1
  end
  torch.save(folder .. '/model.safetensors', weights)
  system.write(folder .. '/config.json', cjson.encode(config))
  system.write(
    folder .. '/tokenizer.json',
    cjson.encode({
      model = { type = 'BPE', vocab = vocab, merges = {} },
      pre_tokenizer = { type = 'ByteLevel', add_prefix_space = false },
      decoder = { type = 'ByteLevel' },
    })
  )
end

describe('examples/llama.lua', function()
  local function saveLlama(folder, activation)
    local sizes = { ['model.embed_tokens.weight'] = { 8, 16 }, ['model.norm.weight'] = { 16 } }
    for name, size in pairs({
      ['self_attn.q_proj'] = { 16, 16 },
      ['self_attn.k_proj'] = { 8, 16 },
      ['self_attn.v_proj'] = { 8, 16 },
      ['self_attn.o_proj'] = { 16, 16 },
      ['mlp.gate_proj'] = { 24, 16 },
      ['mlp.up_proj'] = { 24, 16 },
      ['mlp.down_proj'] = { 16, 24 },
      input_layernorm = { 16 },
      post_attention_layernorm = { 16 },
    }) do
      sizes['model.layers.0.' .. name .. '.weight'] = size
    end
    saveModel(folder, {
      hidden_act = activation,
      hidden_size = 16,
      num_attention_heads = 4,
      num_hidden_layers = 1,
      tie_word_embeddings = true,
    }, sizes, 'abcdefgh')
  end

  it('writes the same from its cache as from a longer prompt', function()
    system.inFolder(function(folder)
      saveLlama(folder, 'silu')
      local whole = example('llama', folder, '. abc --tokens 12')
      assert.matches('^' .. ('[a-h]'):rep(12) .. '\n$', whole)
      assert.not_equal(whole:sub(1, 1):rep(12) .. '\n', whole)
      local longer = ('. abc%s --tokens 7'):format(whole:sub(1, 5))
      assert.equal(whole:sub(6), (example('llama', folder, longer)))
    end)
  end)

  it('refuses a setting that it does not implement, by name', function()
    system.inFolder(function(folder)
      saveLlama(folder, 'relu')
      local output, status = example('llama', folder, '. abc')
      assert.matches('hidden_act = "relu" is not implemented', output)
      assert.equal(1, status)
    end)
  end)
end)

describe('examples/embed.lua', function()
  it('ranks first the line that is the query', function()
    local sizes = {}
    for _, kind in ipairs({ 'word', 'position', 'token_type' }) do
      sizes[('embeddings.%s_embeddings.weight'):format(kind)] = { 8, 16 }
    end
    for name in
      ([[attention.self.query attention.self.key attention.self.value attention.output.dense
      attention.output.LayerNorm intermediate.dense output.dense output.LayerNorm]]):gmatch(
        '%S+'
      )
    do
      sizes['encoder.layer.0.' .. name .. '.weight'] = name:find('Norm') and { 16 } or { 16, 16 }
      sizes['encoder.layer.0.' .. name .. '.bias'] = { 16 }
    end
    sizes['embeddings.LayerNorm.weight'], sizes['embeddings.LayerNorm.bias'] = { 16 }, { 16 }
    system.inFolder(function(folder)
      saveModel(folder, { num_attention_heads = 2, num_hidden_layers = 1 }, sizes, 'abcdefgh')
      system.write(folder .. '/lines', 'had\r\nbag\r\n\r\nfed')
      local ranked = example('embed', folder, '. lines bag')
      assert.matches('^1%.0000\tbag\n%-?0%.%d+\t%a+\n%-?0%.%d+\t%a+\n$', ranked)
    end)
  end)
end)

describe('examples/classify.lua', function()
  -- Each class is noise that is brighter in one channel.
  local function savePictures(folder, classes)
    torch.manualSeed(1)
    for channel, class in ipairs(classes) do
      assert(paths.mkdir(('%s/%s'):format(folder, class)))
      for i = 1, 25 do
        local picture = torch.rand(3, 8 + i % 3, 8):mul(0.4)
        picture[channel]:add(0.5)
        image.save(('%s/%s/%d.png'):format(folder, class, i), picture)
      end
    end
  end

  local function assertSameBits(a, b)
    a, b = a:listModules(), b:listModules()
    for i = 2, math.max(#a, #b) do
      for _, field in ipairs({ 'weight', 'bias', 'running_mean', 'running_var' }) do
        if a[i][field] then
          assert.identical(a[i][field], b[i][field])
        end
      end
    end
  end

  -- Sends the process Ctrl-C's signal during its third step, which is in the middle of an epoch.
  local INTERRUPTER = [[-e 'local optim, steps = require("optim"), 0 local adam = optim.adam
  function optim.adam(...)
    steps = steps + 1
    if steps == 3 then require("ffi").cdef("int raise(int);") require("ffi").C.raise(2) end
    return adam(...)
  end']]

  it('learns, resumes to the same bits after Ctrl-C, and fine-tunes a frozen body', function()
    system.inFolder(function(folder)
      local function run(arguments, before)
        local output, status = example('classify', folder, arguments, before)
        assert.equal(0, status, output)
        return output
      end
      savePictures(folder .. '/whole', { 'red', 'green' })
      system.run(('cd %s && cp -r whole parts'):format(folder))
      assert.matches('global correct: 100%%', run('whole -epochs 12'))
      assert.is_true(paths.filep(folder .. '/whole-run/loss.png'))
      local named = run('whole -predict whole/red/1.png whole/green/1.png')
      assert.matches('^whole/red/1.png: red .*\nwhole/green/1.png: green ', named)

      assert.matches('The same command resumes', run('parts -epochs 12', INTERRUPTER))
      assert.equal(3, torch.load(folder .. '/parts-run/checkpoint.t7').step)
      run('parts -epochs 12')
      local whole = torch.load(folder .. '/whole-run/checkpoint.t7')
      local parts = torch.load(folder .. '/parts-run/checkpoint.t7')
      assert.same(whole.losses, parts.losses)
      assertSameBits(whole.model, parts.model)

      savePictures(folder .. '/more', { 'red', 'green', 'blue' })
      run('more -epochs 2 -from whole-run/model.t7')
      local base, tuned =
        torch.load(folder .. '/whole-run/model.t7'), torch.load(folder .. '/more-run/model.t7')
      assert.equal(3, table.remove(tuned.modules).weight:size(1))
      table.remove(base.modules)
      assertSameBits(base, tuned)
    end)
  end)
end)
