local function write(path, text)
  local file = assert(io.open(path, 'w'))
  file:write(text or '')
  file:close()
end

-- Calls body(root) on a temporary folder holding a.txt, b.lua, .hidden and sub/c.txt, then removes it.
local function with_tree(body)
  local root = os.tmpname()
  os.remove(root)
  os.execute(("mkdir -p '%s/sub'"):format(root))
  for _, name in ipairs({ 'a.txt', 'b.lua', '.hidden', 'sub/c.txt' }) do
    write(root .. '/' .. name)
  end
  local results = { body(root) }
  os.execute(("rm -r -f '%s'"):format(root))
  return unpack(results)
end

local function sorted(iterator)
  local names = {}
  for name in iterator do
    names[#names + 1] = name
  end
  table.sort(names)
  return names
end

for _, path in ipairs({
  '/a/b/c.txt',
  'a/b.tar.gz',
  'name',
  'name.',
  '.hidden',
  'a/b/',
  '/a',
  '/',
  '.',
  '..',
  '',
  '../x.y',
}) do
  case(('basename, dirname and extname of "%s"'):format(path), function()
    return paths.basename(path), paths.dirname(path), paths.extname(path) or false
  end)
end

for _, row in ipairs({
  { 'a/b.txt', 'txt' },
  { 'a/b.txt', '.txt' },
  { 'b.tar.gz', 'gz' },
  { 'b.txt', 'png' },
}) do
  case(('basename of "%s" without the suffix "%s"'):format(row[1], row[2]), function()
    return paths.basename(row[1], row[2])
  end)
end

for _, parts in ipairs({
  { '/a', 'b', 'c.txt' },
  { '/a/', 'b/' },
  { '/a', '/b' },
  { '/a/b', '../c' },
  { '/a', './b', '.' },
  { '/', '..' },
  { '/a//b' },
  { '/a', '' },
  { '/a', '..b', '.c' },
}) do
  case(('concat of "%s"'):format(table.concat(parts, '", "')), function()
    return paths.concat(unpack(parts))
  end)
end

case('concat makes a relative path absolute', function()
  local here = paths.cwd()
  return here:sub(1, 1),
    paths.concat() == here,
    paths.concat('.') == here,
    paths.concat('a', 'b') == here:gsub('/$', '') .. '/a/b'
end)

case('filep and dirp', function()
  return with_tree(function(root)
    local answers = {}
    for _, name in ipairs({ 'a.txt', 'sub', 'sub/', 'missing' }) do
      answers[name] = { paths.filep(root .. '/' .. name), paths.dirp(root .. '/' .. name) }
    end
    return answers
  end)
end)

case('dir lists every entry, with . and .., or gives nil', function()
  return with_tree(function(root)
    local names = paths.dir(root)
    table.sort(names)
    return names, paths.dir(root .. '/missing') == nil
  end)
end)

case(
  'files iterates over every entry, or over those that a pattern or a function accepts',
  function()
    return with_tree(function(root)
      return sorted(paths.files(root)),
        sorted(paths.files(root, '%.txt$')),
        sorted(paths.files(root, function(name)
          return #name == 3
        end)),
        sorted(paths.files(root .. '/missing'))
    end)
  end
)

case('iterfiles and iterdirs give bare names, without . and ..', function()
  return with_tree(function(root)
    return sorted(paths.iterfiles(root)), sorted(paths.iterdirs(root))
  end)
end)

case('mkdir makes parents too, and does not raise on an existing folder', function()
  return with_tree(function(root)
    return paths.mkdir(root .. '/x/y/z'),
      paths.dirp(root .. '/x/y/z'),
      raises(paths.mkdir, root .. '/sub')
  end)
end)

case('mkdir below a file fails without raising', function()
  return with_tree(function(root)
    return not paths.mkdir(root .. '/a.txt/x')
  end)
end)

case('rmdir removes only an empty folder', function()
  return with_tree(function(root)
    paths.mkdir(root .. '/empty')
    return paths.rmdir(root .. '/empty'),
      paths.dirp(root .. '/empty'),
      not paths.rmdir(root .. '/sub')
  end)
end)

case('rmall needs the word yes', function()
  return with_tree(function(root)
    local refused = paths.rmall(root .. '/sub') == nil and paths.dirp(root .. '/sub')
    return refused,
      (paths.rmall(root .. '/sub', 'yes')),
      (paths.rmall(root .. '/a.txt', 'yes')),
      paths.rmall(root .. '/missing', 'yes') == nil,
      sorted(paths.files(root))
  end)
end)

case('tmpname gives a new absolute name each time', function()
  local a, b = paths.tmpname(), paths.tmpname()
  os.remove(a)
  os.remove(b)
  return a:sub(1, 1), a ~= b
end)

case('thisfile names the running script, or a file beside it', function()
  return with_tree(function(root)
    write(
      root .. '/sub/me.lua',
      'local a, b = paths.thisfile(), paths.thisfile("../data.t7"); return a, b'
    )
    local me, beside = dofile(root .. '/sub/me.lua')
    return me == paths.concat(root, 'sub/me.lua'), beside == paths.concat(root, 'data.t7')
  end)
end)

case('paths.dofile and include load relative to the calling script', function()
  return with_tree(function(root)
    write(root .. '/sub/value.lua', 'times_loaded = (times_loaded or 0) + 1; return 5, 6')
    write(
      root .. '/main.lua',
      'local a, b = paths.dofile("sub/value.lua"); include("sub/value.lua"); return a, b'
    )
    local a, b = dofile(root .. '/main.lua')
    local count = times_loaded
    times_loaded = nil
    return a, b, count
  end)
end)

case('torch.include loads a file from the folder of a package', function()
  return with_tree(function(root)
    local saved = package.path
    write(root .. '/sub/init.lua')
    write(root .. '/sub/part.lua', 'part_loaded = true')
    package.path = root .. '/?/init.lua'
    local folder = torch.packageLuaPath('sub')
    torch.include('sub', 'part.lua')
    local loaded = part_loaded
    package.path, part_loaded = saved, nil
    return folder == root .. '/sub', loaded
  end)
end)

case('findprogram gives the first of its names that is on the PATH', function()
  return paths.basename(paths.findprogram('no-such-program', 'sh')),
    paths.findprogram('no-such-program') == nil
end)

case('facts about the system', function()
  return rawequal(require('paths'), paths),
    paths.home == (os.getenv('HOME') or '.'),
    type(paths.uname()),
    not paths.is_win(),
    not paths.is_mac()
end)

case('a path that is not a string is an error', function()
  return raises(paths.basename),
    raises(paths.dirname, {}),
    raises(paths.filep, nil),
    raises(paths.concat, '/a', {})
end)
