---The post-processors, which put special tokens around the text, by their type in the file.

---@class tokenizer.Template
---@field before integer[] Ids.
---@field after integer[]

---@type table<string, fun(node: tokenizer.Node): tokenizer.Template>
local templates = {}

---It changes only the offsets of tokens, which are not computed here.
function templates.ByteLevel()
  return { before = {}, after = {} }
end

function templates.BertProcessing(node)
  return { before = { node:at('cls'):at(2):whole() }, after = { node:at('sep'):at(2):whole() } }
end

templates.RobertaProcessing = templates.BertProcessing

function templates.TemplateProcessing(node)
  local sides, single = { {} }, node:at('single')
  for _, piece in ipairs(single:list()) do
    if piece:at('Sequence').value then
      sides[#sides + 1] = {}
    else
      local name = piece:at('SpecialToken'):at('id'):as('string')
      for _, id in ipairs(node:at('special_tokens'):at(name):at('ids'):list()) do
        table.insert(sides[#sides], id:whole())
      end
    end
  end
  if #sides ~= 2 then
    single:fail(
      'a template that has the text once',
      ('one that has it %d times'):format(#sides - 1)
    )
  end
  return { before = sides[1], after = sides[2] }
end

return templates
