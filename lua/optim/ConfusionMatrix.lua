---Counts of predictions by target.
local extend = require('torch.extend')
local optim = require('optim.public')
local torch = require('torch')

local NAME = 'optim.ConfusionMatrix'

extend.document(
  NAME,
  'Counts how often each class is taken for each other one, in `mat[target][prediction]`. '
    .. 'Give it the number of classes, a list of their names, or both. `add(prediction, target)` '
    .. 'takes labels or vectors of scores, and `batchAdd` takes batches of either. Targets below '
    .. "1 are skipped. `updateValids()` sets `totalValid` (the accuracy), `valids` (each class's "
    .. 'recall), `unionvalids` (its intersection over union), and their means `averageValid` and '
    .. '`averageUnionValid`. `zero()` clears the counts, `farFrr()` returns the false rejection '
    .. "and acceptance rates, and `print` shows the table. `render([order = 'score'], [display], "
    .. '[block = 25], [legendWidth = 200])` returns a picture of it, with the classes sorted by '
    .. "`'score'`, `'occurrence'` or `'class'`.",
  NAME .. '([nclasses: count], [classes: table])'
)

---@class optim.ConfusionMatrix
---@field [string] any
local Matrix = torch.class(NAME, nil, optim)

---@param count any Their number, or the list of classes.
---@param classes? string[]
function Matrix:__init(count, classes)
  if type(count) == 'table' then
    classes = count
    count = #classes
  end
  extend.expect(
    type(count) == 'number' and count >= 1,
    NAME,
    'nclasses',
    '1 or more, or a list',
    count
  )
  self.nclasses, self.classes, self.mat = count, classes or {}, torch.LongTensor(count, count)
  self.valids, self.unionvalids = torch.FloatTensor(count), torch.FloatTensor(count)
  self:zero()
end

---Clears the counts.
function Matrix:zero()
  self.mat:zero()
  self.valids:zero()
  self.unionvalids:zero()
  self.totalValid, self.averageValid = 0, 0
end

---@param value any
---@param argument string
---@param isBatch boolean
---@return number[]
local function labelsOf(value, argument, isBatch)
  if type(value) == 'number' then
    return { value }
  end
  extend.expect(
    torch.isTensor(value) and value:dim() > 0,
    NAME,
    argument,
    'labels or scores',
    value
  )
  local rows = value:contiguous():view(isBatch and value:size(1) or 1, -1)
  return (rows:size(2) > 1 and select(2, rows:max(2)) or rows):select(2, 1):totable()
end

---@param self optim.ConfusionMatrix
---@param predictions number[]
---@param targets number[]
local function count(self, predictions, targets)
  local classes = self.mat:size(1)
  extend.expect(
    #predictions == #targets,
    NAME,
    'targets',
    'one for each of ' .. #predictions,
    #targets
  )
  for i, target in ipairs(targets) do
    local holds = target < 1 or (predictions[i] >= 1 and predictions[i] <= classes)
    extend.expect(holds, NAME, 'prediction', 'a label from 1 to ' .. classes, predictions[i])
    extend.expect(target <= classes, NAME, 'target', 'a label up to ' .. classes, target)
    extend.expect(target % 1 == 0 or target < 0, NAME, 'target', 'a whole number', target)
    extend.expect(
      target < 1 or predictions[i] % 1 == 0,
      NAME,
      'prediction',
      'a whole number',
      predictions[i]
    )
  end
  for i, target in ipairs(targets) do
    if target >= 1 then
      self.mat[{ target, predictions[i] }] = self.mat[{ target, predictions[i] }] + 1
    end
  end
end

---Counts one prediction. Each argument is a class, or a vector of scores.
---@param prediction number|torch.Tensor
---@param target number|torch.Tensor
function Matrix:add(prediction, target)
  count(self, labelsOf(prediction, 'prediction', false), labelsOf(target, 'target', false))
end

---Counts a batch of predictions, given as classes or as rows of scores.
---@param predictions torch.Tensor
---@param targets torch.Tensor
function Matrix:batchAdd(predictions, targets)
  count(self, labelsOf(predictions, 'predictions', true), labelsOf(targets, 'targets', true))
end

---@param rates torch.Tensor
---@return number
local function meanOfNumbers(rates)
  local known = rates[rates:eq(rates)]
  return known:sum() / known:nElement()
end

---Computes the accuracies `valids`, `totalValid` and `averageValid` from the counts.
function Matrix:updateValids()
  local counts = self.mat:double()
  local right, rows, columns = counts:diag(), counts:sum(2):view(-1), counts:sum(1):view(-1)
  self.valids:copy(torch.cdiv(right, rows))
  self.unionvalids:copy(torch.cdiv(right, rows + columns - right))
  self.totalValid, self.averageValid = right:sum() / counts:sum(), meanOfNumbers(self.valids)
  -- Both averages are over the classes that have samples.
  self.averageUnionValid = meanOfNumbers(self.unionvalids + self.valids * 0)
end

---False rejection and false acceptance rates: for every class, with -1 for one that has no
---samples, and then for the others alone.
---@return torch.Tensor, torch.Tensor, torch.Tensor, torch.Tensor
function Matrix:farFrr()
  local counts = self.mat:double()
  local totals = counts:sum(2):view(-1)
  local absent, present = totals:eq(0), totals:gt(0)
  local shares = counts:cdiv(totals:cmax(1):view(-1, 1))
  local rejected = 1 - shares:diag()
  local accepted = (shares:sum(1):view(-1) - shares:diag()):div(math.max(1, present:sum() - 1))
  return rejected:maskedFill(absent, -1),
    accepted:maskedFill(absent, -1),
    rejected[present],
    accepted[present]
end

Matrix.render = require('optim.renderConfusion')

---@return string
function Matrix:__tostring__()
  self:updateValids()
  local cell, lines =
    ('%%%dd'):format(math.max(8, #tostring(self.mat:max()) + 1)), { 'ConfusionMatrix:' }
  for class, row in ipairs(self.mat:totable()) do
    for i, value in ipairs(row) do
      row[i] = cell:format(value)
    end
    local label = self.classes[class] and ('\t[class: %s]'):format(self.classes[class]) or ''
    local opening, closing = class == 1 and '[[' or ' [', class == self.nclasses and ']]' or '] '
    lines[class + 1] = ('%s%s%s  %2.3f%% %s'):format(
      opening,
      table.concat(row),
      closing,
      self.valids[class] * 100,
      label
    )
  end
  return ('%s\n + average row correct: %s%% \n + average rowUcol correct (VOC measure): %s%% \n + global correct: %s%%'):format(
    table.concat(lines, '\n'),
    self.averageValid * 100,
    self.averageUnionValid * 100,
    self.totalValid * 100
  )
end
