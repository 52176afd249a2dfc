local gnuplot = require('gnuplot')
local paths = require('paths')
local system = require('spec.support.system')
local torch = require('torch')

local function onScreen(code)
  local environment = 'DISPLAY= WAYLAND_DISPLAY= '
    .. (code:find('os.exit') and system.UNCLOSED or '')
  return system.lua('require("gnuplot") ' .. code, environment)
end

describe('gnuplot', function()
  after_each(gnuplot.closeall)

  it('draws in characters where there is no display', function()
    local drawn =
      onScreen('gnuplot.plot("rising", torch.range(1, 9), "-") gnuplot.title("A title")')
    assert.matches('rising %*%*%*.*A title.*rising', drawn)
    assert.matches('|      +@@@@@@+|', onScreen('gnuplot.imagesc(torch.Tensor({ { 0, 1 } }))'))
  end)

  it('writes every kind of plot in every format', function()
    local x, z = torch.range(1, 4), torch.rand(4, 3)
    local plots = {
      { 'plot', { 'a', x, x, '~' }, { x:float(), 'with lines lw 2' } },
      { 'plot', { { torch.Tensor({ 1, 0 / 0, 1 / 0, 2 }) }, { z } } },
      { 'bar', x, z },
      { 'hist', z, 3 },
      { 'imagesc', z:sub(1, 1), 'color' },
      { 'splot', z },
      { 'scatter3', x, x, x },
    }
    system.inFolder(function(folder)
      for format, start in pairs({ png = '^.PNG', svg = '^<%?xml', eps = '^%%!PS', pdf = '^%%PDF' }) do
        gnuplot[format .. 'figure'](folder .. '/figure')
        for _, plot in ipairs(plots) do
          gnuplot[plot[1]](unpack(plot, 2))
          gnuplot.plotflush()
          assert.matches(start, system.read(folder .. '/figure'))
          os.remove(folder .. '/figure')
        end
      end
    end)
  end)

  it('counts a histogram', function()
    system.inFolder(function(folder)
      gnuplot.svgfigure(folder .. '/a.svg')
      assert.identical({ 2, 0, 1 }, gnuplot.hist(torch.Tensor({ 0, 0.5, 0 / 0, 3 }), 3))
      gnuplot.close()
      assert.is_true(paths.filep(folder .. '/a.svg'))
    end)
  end)

  it('keeps names and labels as text', function()
    system.inFolder(function(folder)
      local text = "`echo ran` $HOME 'a' \\n @b c_d^2 é;"
      gnuplot.svgfigure(folder .. '/' .. text)
      gnuplot.plot('1' .. text, torch.ones(2))
      gnuplot.title('2' .. text .. '"\nprint 1')
      gnuplot.xlabel('3' .. text)
      gnuplot.plotflush()
      for i = 1, 3 do
        assert.matches('>' .. i .. text, system.read(folder .. '/' .. text), 1, true)
      end
      assert.raises('style: expected', gnuplot.plot, torch.ones(2), 'lines `echo ran`')
    end)
  end)

  it('writes a figure that was never flushed as the script ends', function()
    system.inFolder(function(folder)
      onScreen(('gnuplot.pngfigure("%s/a.png") gnuplot.plot(torch.ones(2))'):format(folder))
      assert.matches('^.PNG', system.read(folder .. '/a.png'))
    end)
  end)

  it('writes a picture at os.exit, and fails the program if it cannot', function()
    system.inFolder(function(folder)
      local code = 'gnuplot.svgfigure("%s/a.svg") gnuplot.imagesc(torch.eye(2)) '
      for _, ending in ipairs({ '', 'os.exit(0)' }) do
        onScreen(code:format(folder) .. ending)
        assert.matches('</svg>', system.read(folder .. '/a.svg'))
        os.remove(folder .. '/a.svg')
        local broken = code:format(folder) .. 'gnuplot.raw("nonsense") ' .. ending
        assert.raises('ended with 1', onScreen, broken)
      end
    end)
  end)

  it('keeps a digit that follows a quote or a backslash', function()
    system.inFolder(function(folder)
      gnuplot.svgfigure(folder .. '/a.svg')
      gnuplot.plot('C:\\101 "7"', torch.ones(2))
      gnuplot.close()
      assert.matches('C:\\101 "7"', (system.read(folder .. '/a.svg'):gsub('&quot;', '"')), 1, true)
    end)
  end)

  it('shows the differences between doubles that are far from zero', function()
    system.inFolder(function(folder)
      local z = torch.range(1, 16):view(4, 4) + 1e9
      for i, matrix in ipairs({ z, z:t() }) do
        gnuplot.pngfigure(folder .. '/' .. i)
        gnuplot.imagesc(matrix)
        gnuplot.close()
      end
      assert.is_true(system.read(folder .. '/1') ~= system.read(folder .. '/2'))
    end)
  end)

  it('keeps the old file when gnuplot sends its picture elsewhere', function()
    system.inFolder(function(folder)
      system.write(folder .. '/a.svg', 'old')
      gnuplot.svgfigure(folder .. '/a.svg')
      gnuplot.plot(torch.ones(2))
      gnuplot.raw(('set output "%s/b.svg"'):format(folder))
      assert.raises('no whole picture', gnuplot.plotflush)
      assert.equal('old', system.read(folder .. '/a.svg'))
    end)
  end)

  it('says what is wrong, and keeps the old file', function()
    system.inFolder(function(folder)
      system.write(folder .. '/a.png', 'old')
      gnuplot.pngfigure(folder .. '/a.png')
      assert.raises(
        'gnuplot.plot: data: expected 2 points',
        gnuplot.plot,
        torch.ones(2),
        torch.ones(3)
      )
      assert.raises('gnuplot.imagesc: z: expected a matrix', gnuplot.imagesc, torch.ones(2))
      assert.raises('folder that exists', gnuplot.pngfigure, folder .. '/absent/a.png')
      gnuplot.plot(torch.ones(2))
      gnuplot.raw('nonsense')
      assert.raises('gnuplot failed: invalid command', gnuplot.plotflush)
      gnuplot.setgnuplotexe('absent program')
      local _, problem = pcall(gnuplot.plotflush)
      gnuplot.setgnuplotexe('gnuplot')
      assert.matches('install gnuplot', problem)
      assert.equal('old', system.read(folder .. '/a.png'))
    end)
  end)
end)
