---The functions that change how the current figure looks.
local data = require('gnuplot.data')
local extend = require('torch.extend')
local gnuplot = require('gnuplot.public')
local program = require('gnuplot.program')

local define = extend.definer(gnuplot, 'gnuplot.')
local currentFigure = require('gnuplot.figures')

---@param commandOf fun(name: string, ...: any): string
---@param accumulates? boolean
---@return fun(name: string, ...: any)
local function setting(commandOf, accumulates)
  return function(name, ...)
    local figure, command = currentFigure(), commandOf(name, ...)
    figure:try(name, function()
      figure:set(accumulates and command or name, command)
    end)
  end
end

extend.topic('Settings')

for _, key in ipairs({ 'title', 'xlabel', 'ylabel', 'zlabel' }) do
  local set = setting(function(_, text)
    return ('set %s %s'):format(key, program.quote(tostring(text)))
  end)
  define(
    key,
    ('Sets the %s of the current figure. The text is shown as it is given.'):format(
      (key:gsub('label', ' label'))
    ),
    { 'text: string', run = set },
    { 'text: number', run = set }
  )
end

for key, option in pairs({ grid = 'grid', logscale = 'logscale y' }) do
  define(key, ("Turns gnuplot's `%s` on or off."):format(option), {
    '[on: boolean = true]',
    run = setting(function(_, on)
      return (on and 'set ' or 'unset ') .. option
    end),
  })
end

define('movelegend', 'Places the legend.', {
  "[across: 'right'|'left'|'center' = 'right'], [down: 'top'|'bottom'|'middle' = 'top']",
  run = setting(function(_, across, down)
    return ('set key %s %s'):format(across, down == 'middle' and 'center' or down)
  end),
})

local AXES =
  { auto = '', image = 'set size ratio -1', equal = 'set size ratio -1', fill = 'set size noratio' }

define(
  'axis',
  "Sets the shape of the axes, or their ends as `{x1, x2, y1, y2}`. An end that is '' is chosen automatically.",
  {
    "[shape: 'auto'|'image'|'equal'|'fill' = 'auto']",
    run = setting(function(_, shape)
      return AXES[shape]
    end),
  },
  {
    'ends: table',
    run = setting(function(name, ends)
      local words = {}
      for i = 1, 4 do
        local isFree, number = ends[i] == '' or ends[i] == '*', tonumber(ends[i])
        extend.expect(
          isFree or number and math.abs(number) < math.huge,
          name,
          'ends',
          "four numbers or ''",
          ends[i]
        )
        words[i] = number and data.number(number) or '*'
      end
      return ('set xrange [%s:%s]\nset yrange [%s:%s]'):format(unpack(words))
    end),
  }
)

define('raw', "Runs a command in gnuplot's language before the plot.", {
  'command: string',
  run = setting(function(_, command)
    return command
  end, true),
})
