---Plots of curves, points and bars.
local data = require('gnuplot.data')
local extend = require('torch.extend')
local program = require('gnuplot.program')
local torch = require('torch')

local curves = {}

local STYLES = {
  ['.'] = 'with dots',
  ['-'] = 'with lines',
  ['+'] = 'with points',
  ['+-'] = 'with linespoints',
  ['~'] = 'with lines smooth csplines',
  ['|'] = 'with boxes',
  v = 'with vectors',
}
local STYLE_BY_COLUMNS = { [2] = STYLES['+-'], [3] = 'with filledcurves', [4] = STYLES.v }

---@param name string
---@param style string
---@return string
local function styleOf(name, style)
  local isPlain = STYLES[style] or style:find('^[%w #.:\'"-]*$')
  extend.expect(
    isPlain,
    name,
    'style',
    "a sign such as '-', or words such as 'with lines lw 2'",
    style
  )
  return STYLES[style] or (style:find('%f[%a]wi?t?h? ') and '' or 'with ') .. style
end

---Splits `[legend,] tensors... [, style]`.
---@param name string
---@param words any[]
---@return string title, any[] tensors, string? style
local function split(name, words)
  local first, last = type(words[1]) == 'string' and 2 or 1, #words
  local style = last > first and type(words[last]) == 'string' and styleOf(name, words[last]) or nil
  local title = first == 2 and words[1] ~= '' and 'title ' .. program.quote(words[1]) or 'notitle'
  return title, { unpack(words, first, style and last - 1 or last) }, style
end

---One curve's arguments, a table for each curve, or a list of those tables.
---@param arguments any[]
---@return any[][]
local function listOf(arguments)
  local function isCurve(value)
    return type(value) == 'table' and type(value[1]) ~= 'number'
  end
  if #arguments == 1 and isCurve(arguments[1]) and isCurve(arguments[1][1]) then
    return arguments[1]
  end
  return isCurve(arguments[1]) and arguments or { arguments }
end

---@param name string
---@param tensors any[]
---@return torch.Tensor columns Side by side.
local function joined(name, tensors)
  local parts = {}
  for i = 1, math.max(1, #tensors) do
    local x = data.tensor(name, 'data', tensors[i])
    extend.expect(x:dim() <= 2, name, 'data', 'a vector or a matrix', x)
    local rows = (parts[1] or x):size(1)
    extend.expect(x:size(1) == rows, name, 'data', ('%d points, as before it'):format(rows), x)
    parts[i] = x:dim() == 1 and x:unsqueeze(2) or x
  end
  return torch.cat(parts, 2)
end

---@param prelude string
---@param verb string
---@param clauses string[]
---@param blocks string[]
---@return gnuplot.Plot
local function fixed(prelude, verb, clauses, blocks)
  local text = ('%s %s\n%s\ne'):format(
    verb,
    table.concat(clauses, ', '),
    table.concat(blocks, '\ne\n')
  )
  return function()
    return prelude, text
  end
end

---@param name string
---@param arguments any[]
---@param verb string
---@param complete fun(columns: torch.Tensor): torch.Tensor, string Checks them, and gives the default style.
---@return gnuplot.Plot
local function plotEach(name, arguments, verb, complete)
  local clauses, blocks = {}, {}
  for i, words in ipairs(listOf(arguments)) do
    local title, tensors, style = split(name, extend.check(name, 'curve: table', words))
    local columns, default = complete(joined(name, tensors))
    clauses[i], blocks[i] = ("'-' %s %s"):format(style or default, title), data.lines(columns)
  end
  return fixed('', verb, clauses, blocks)
end

---@param name string
---@param arguments any[]
---@return gnuplot.Plot
function curves.plot(name, arguments)
  return plotEach(name, arguments, 'plot', function(columns)
    columns = columns:size(2) == 1
        and torch.cat(data.positions(columns:size(1)), columns[{ {}, 1 }], 2)
      or columns
    extend.expect(STYLE_BY_COLUMNS[columns:size(2)], name, 'data', '1 to 4 columns', columns)
    return columns, STYLE_BY_COLUMNS[columns:size(2)]
  end)
end

---@param name string
---@param arguments any[]
---@return gnuplot.Plot
function curves.scatter3(name, arguments)
  return plotEach(name, arguments, 'splot', function(columns)
    return extend.expect(columns:size(2) == 3, name, 'data', 'x, y and z', columns), STYLES['+']
  end)
end

---@param name string
---@param x any Nil for 1, 2 and so on.
---@param y any A column for each group.
---@return gnuplot.Plot
function curves.bar(name, x, y)
  local heights = joined(name, { y })
  local count, groups = heights:size(1), heights:size(2)
  local places = x and joined(name, { data.tensor(name, 'x', x, 1), y })[{ {}, 1 }]
    or data.positions(count)
  local sorted = places:sort()
  local gap = count > 1 and (sorted:sub(2, -1) - sorted:sub(1, -2)):min() or 1
  local width, clauses, blocks = (gap > 0 and gap or 1) * 0.8 / groups, {}, {}
  for group = 1, groups do
    local centres = places + (group - (groups + 1) / 2) * width
    clauses[group] = "'-' with boxes notitle"
    blocks[group] = data.lines(torch.cat(centres, heights[{ {}, group }], 2))
  end
  local prelude = ('set style fill solid 0.6\nset boxwidth %s\nset yrange [*<0:0<*]'):format(
    data.number(width)
  )
  return fixed(prelude, 'plot', clauses, blocks)
end

return curves
