local property = require('spec.support.property')
local system = require('spec.support.system')
local torch = require('torch')

local function read(text, options)
  options = options or {}
  options.format = 'csv'
  return torch.deserialize(text, options)
end

describe('a CSV file', function()
  for title, text in pairs({
    ['that is clean'] = '1.5,2\n-3,40\n',
    ['with a header'] = 'a,b\n1.5,2\n-3,40',
    ['from Windows'] = '\239\187\191a,b\r\n1.5,2\r\n-3,40\r\n',
    ['from an old Mac'] = '1.5,2\r-3,40\r',
    ['with tabs'] = 'a\tb\n1.5\t2\n-3\t40\n',
    ['with semicolons and decimal commas'] = 'a;b\n1,5;2\n-3;40\n',
    ['with blanks'] = '# a b\n 1.5   2\n  -3  4e1\n',
    ['with quotes'] = '"a, ""x""","b\nc"\n"1.5", "2"\n"-3","40"\n',
    ['with a title'] = 'Results of 2024, so far\n\na,b\n1.5,2\n-3,40\n',
    ['with a padded title'] = 'Results,\n,\na,b\n1.5,2\n-3,40\n\n',
    ['with empty columns at its sides'] = ',a,b,\n,1.5,2,\n,-3,40,\n',
    ['with a true minus'] = '1.5,2\n−3,40\n',
    ['that states its separator'] = 'sep=|\n1.5|2\n-3|40\n',
    ['with comments'] = '# one "run\n#x\na,b\n1.5,2\n#9,9\n-3,40\n# end\n',
    ['with a comment above blanks'] = '# Results of the run\n1.5 2\n-3 40\n',
    ['with the header of pandas'] = '0,1\n1.5,2.0\n-3.0,40.0\n',
    ['with several titles'] = 'Survey\nMade: 2024-01-01; by me\nRows,2,of,2\n\na;b\n1,5;2\n-3;40\n',
  }) do
    it(title .. ' gives its numbers', function()
      assert.identical(torch.Tensor({ { 1.5, 2 }, { -3, 40 } }), (read(text)))
    end)
  end

  it('gives the names of its columns', function()
    assert.same({ 'a "x"', 'b' }, select(2, read('Title\n\n"a ""x""", b\n1,2\n')))
    assert.same({ '2020', '2021' }, select(2, read('2020,2021\n1,2\n', { header = true })))
    assert.is_nil(select(2, read('1,2\n')))
  end)

  it('with no rows is empty', function()
    assert.equal(0, read(''):dim())
    assert.equal(0, read('a,b\n'):dim())
    assert.equal(0, read('1,2\n', { header = true }):dim())
  end)

  it('names the line and column of what is no number', function()
    assert.raises('line 4, column 2: expected a number, got "x"', read, 'a,b\n1,2\n\n3,x\n')
    assert.raises('line 2, column 2: expected a number, got "x"', read, 'a,b\n1,x\n3,4\n')
    assert.raises('line 1, column 2: expected a number, got "x"', read, '1,x\n3,4\n')
    assert.raises('line 2, column 1: expected a number, got "cat"', read, 'a,b\ncat,1\ndog,2\n')
    assert.raises('line 2, column 1: expected a number, got "0x1F"', read, '1,2\n0x1F,2\n')
    assert.raises('line 2, column 2: expected a number, got an empty cell', read, '1,2\n3,\n')
    assert.raises('line 2, column 2: expected a number, got the end', read, '1,2\n3\n')
    assert.raises('line 2, column 1: expected a number, got "1e"', read, '1,2\n1e,2\n')
    assert.raises('line 3: expected 2 cells', read, '1,2\n3\n4,5,6\n')
    assert.raises('line 2: expected 2 cells, got 3', read, '1,2\n3,4,5\n')
  end)

  it('fills missing cells only when it is told to', function()
    assert.identical({ { 1, -1 }, { -1, 4 } }, (read('1,NA\n,4\n', { missing = -1 })))
  end)

  it('asks where it could mean two things', function()
    assert.raises('give the option decimal', read, '1.234;2\n')
    assert.identical({ { 1234, 2 } }, (read('1.234;2\n', { decimal = ',' })))
    assert.identical({ { 1234.5, 2 } }, (read('1\194\160234,5;2\n')))
    assert.raises('give the option separator', read, 'price\n1,5\n2,5\n')
    assert.raises('give the option skip', read, 'a,b\nc,d\n1,2\n')
  end)

  it('accounts for every line', function()
    local fills = { missing = -1 }
    assert.identical({ { 1, 2 }, { -1, -1 }, { -1, 4 } }, (read('a,b\n1,2\n,\n\n#N/A,4\n', fills)))
    assert.raises('line 1, column 2', read, '1,n.a.,\n3,4,5\n', fills)
    assert.raises('line 1 could be a title', read, '--,,\n3,4,5\n6,7,8\n', fills)
    assert.raises('line 1 and the next', read, 'weight\nn.a.\n70\n')
    assert.raises('line 2, column 1', read, '1::2\n3::4\n')
    assert.raises('line 1 could be the header', read, '0,1,2\n3,4,5\n')
    assert.raises('line 2: expected a quote', read, 'a,b\n1,"x\n2,y\n', { columns = true })
    assert.raises('line 3, column 1', read, 'a,b\n1,2\n#DIV/0!,2\n')
    assert.raises('line 1 could be a comment', read, '#f00,1\n#0f0,2\n')
  end)

  it('is UTF-8 unless the option encoding says otherwise', function()
    local wide = '\255\254' .. ('1.5\t2\r\n'):gsub('.', '%0\0')
    assert.identical({ { 1.5, 2 } }, (read(wide, { encoding = 'UTF-16' })))
    assert.same({ 'é' }, select(2, read('\233\n1\n', { encoding = 'latin1' })))
    for _, text in ipairs({ wide, wide:sub(3), 'a\n\233\n', 'a\n\195', 'a\n\237\160\128\n' }) do
      assert.raises('give the option encoding', read, text)
    end
  end)

  it(
    'reads each number as the nearest double',
    property(function(draw)
      local cells = {}
      for i = 1, 200 do
        local digits = ('%d%09d'):format(draw:integer(0, 2 ^ 31), draw:integer(0, 1e9 - 1))
        cells[i] = ('%s.%se%d'):format(
          digits:sub(1, 3),
          digits:sub(4, draw:integer(4, 19)),
          draw:integer(-30, 30)
        )
      end
      local values = read(table.concat(cells, '\n'))
      for i, cell in ipairs(cells) do
        assert.equal(tonumber(cell), values[i][1])
      end
    end)
  )

  it(
    'gives back what was saved',
    property(function(draw)
      local x = draw:input(draw:kind(), draw:shape(2))
      local format = draw:pick({ 'csv', 'tsv' })
      assert.identical(x, torch.deserialize(torch.serialize(x, format), format):typeAs(x))
    end)
  )
end)

describe('a CSV file with text', function()
  local PEOPLE = 'name,age,height\n"Ng, Al",31,1.8\n"say ""hi""\nBo",NA,1.75\n'

  it('gives columns by name, however it was saved', function()
    for _, text in ipairs({
      PEOPLE,
      '\239\187\191' .. PEOPLE:gsub('\n', '\r\n'),
      'Our people\n' .. PEOPLE,
      'People;;\nname;age;height\nNg, Al;31;1,8\n"say ""hi""\nBo";;1,75\n',
    }) do
      local columns, names = read(text, { columns = true })
      assert.same({ 'name', 'age', 'height' }, names)
      assert.same({ 'Ng, Al', 'say "hi"\nBo' }, columns.name)
      assert.identical(torch.Tensor({ 31, 0 / 0 }), columns.age)
      assert.identical(torch.Tensor({ 1.8, 1.75 }), columns.height)
    end
  end)

  it('gives a matrix of chosen columns', function()
    local values, names = read(PEOPLE, { columns = { 'height', 2 }, missing = 0 })
    assert.identical({ { 1.8, 31 }, { 1.75, 0 } }, values)
    assert.same({ 'height', 'age' }, names)
    assert.raises(
      'out of name, age, height, got "weight"',
      read,
      PEOPLE,
      { columns = { 'weight' } }
    )
    assert.raises('columns = true', read, PEOPLE)
  end)

  it('finds a name for every column', function()
    local function namesOf(text)
      return (select(2, read(text, { columns = true })))
    end
    assert.same({ '1', 'a', 'a.1' }, namesOf(',a,a\n0,x,y\n'))
    assert.same({ '1', '2' }, namesOf('1.5,cat\n2.5,cat\n'))
    assert.same({ '#', 'name' }, namesOf('#,name\n1,Al\n2,Bo\n'))
    assert.same({ 'land', '1990', '1995', '2000' }, namesOf('land,1990,1995,2000\nx,1,2,4\n'))
    assert.raises('give the option header', namesOf, 'land,7\nx,1\n')
    assert.raises('give the option comments', namesOf, 'code,name\n#f00,red\n')
  end)

  it('never rounds an id', function()
    local text = 'id\n9007199254740993\n7\n'
    assert.same({ '9007199254740993', '7' }, read(text, { columns = true }).id)
    assert.raises('line 2, column 1: expected a whole number that a double holds', read, text)
  end)

  -- stylua: ignore
  local TEXTS = {
    '', ' ', 'a', 'b c', 'x,y', 'x;y', '1,5', '|', '\t', '"', "'", "'1", "''=", '007', '1.5', '0', '1', '2020', 'NA',
    'nan', '=1+1', '-x', '@a', '+1', '#x', '# y', 'é', 'l\nm', 'l\r\nm', ' p ', 'sep=;', '1 234',
  }

  it(
    'gives back any columns that were saved, and has no formula',
    property(function(draw)
      for _ = 1, 20 do
        local columns, names, rows = {}, {}, draw:integer(1, 4)
        for _ = 1, draw:integer(1, 3) do
          local name, list, isText = draw:pick(TEXTS), {}, draw:chance(0.6)
          for row = 1, rows do
            list[row] = draw:pick(isText and TEXTS or { 0, 1, 2, 1.234, 0.5, 1e300, 0 / 0 })
          end
          if name ~= '' and not columns[name] then
            names[#names + 1], columns[name] = name, isText and list or torch.Tensor(list)
          end
        end
        local options = { format = draw:pick({ 'csv', 'tsv' }), names = names }
        local text = torch.serialize(columns, options)
        local loaded, order = torch.deserialize(text, { format = options.format, columns = true })
        assert.same(names, order, text)
        assert.is_nil(('\n' .. text):find('[\n,\t]"?[=+@-]'))
        for name, column in pairs(columns) do
          (torch.isTensor(column) and assert.identical or assert.same)(column, loaded[name])
        end
      end
    end)
  )
end)

describe('saving CSV', function()
  it('goes by the name, and an older .t7 file under such a name still loads', function()
    system.inFolder(function(folder)
      local x = torch.Tensor({ { 0, 1 }, { 2, 3 } })
      torch.save(folder .. '/a.tsv.gz', x, { names = { '2020', '2021' } })
      assert.equal('"2020"\t"2021"\n0\t1\n2\t3\n', system.run('gunzip <' .. folder .. '/a.tsv.gz'))
      assert.same({ '2020', '2021' }, select(2, torch.load(folder .. '/a.tsv.gz')))
      for _, format in ipairs({ 'csv', 'binary' }) do
        torch.save(folder .. '/a.csv', x, format)
        assert.identical(x, (torch.load(folder .. '/a.csv')))
      end
      assert.raises("give the format 'binary'", torch.save, folder .. '/a.csv', torch.ones(2, 2, 2))
    end)
  end)

  it('writes the decimal mark that is asked for', function()
    local x = torch.Tensor({ { 4.125, 1 } })
    assert.equal('4,125;1\n', torch.serialize(x, { format = 'csv', decimal = ',' }))
    assert.identical(x, (read(torch.serialize(x, { format = 'csv', separator = ';' }))))
  end)

  it('leaves no column out', function()
    local columns = { a = torch.ones(2), b = { 'x' } }
    assert.raises(
      'every column in names',
      torch.serialize,
      columns,
      { format = 'csv', names = { 'a' } }
    )
    assert.raises('b: expected 2 rows', torch.serialize, columns, 'csv')
  end)
end)
