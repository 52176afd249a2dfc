local property = require('spec.support.property')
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
    ['with a padded title'] = 'Results,\n,\na,b\n1.5,2\n,\n-3,40\n\n',
    ['with empty columns at its sides'] = ',a,b,\n,1.5,2,\n,-3,40,\n',
    ['with a true minus'] = '1.5,2\n−3,40\n',
    ['that states its separator'] = 'sep=|\n1.5|2\n-3|40\n',
    ['in UTF-16'] = '\255\254' .. ('1.5\t2\r\n-3\t40'):gsub('.', '%0\0'),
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

  it(
    'gives back what was saved',
    property(function(draw)
      local x = draw:input(draw:kind(), draw:shape(2))
      local format = draw:pick({ 'csv', 'tsv' })
      assert.identical(x, torch.deserialize(torch.serialize(x, format), format):typeAs(x))
    end)
  )
end)
