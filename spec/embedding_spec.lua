local paths = require('paths')
local system = require('spec.support.system')

-- Large enough to be split over threads. It gives 65536.
local WORK = [[
  local function work()
    local torch = require('torch')
    torch.setnumthreads(2)
    local layer = require('nn').Linear(256, 256):float()
    layer.weight:fill(1 / 256)
    layer.bias:zero()
    return layer:forward(torch.FloatTensor(256, 256):fill(1)):abs():sum()
  end
]]

describe('a C program that hosts Lua', function()
  -- Builds examples/embed, with another host.c if one is given, and runs it.
  local function hostOutput(source)
    local output
    system.inFolder(function(folder)
      system.run(('cp examples/embed/* %s && cp %s %s/host.c'):format(folder, source, folder))
      local flags = system.luajit:find('libasan') and '-fsanitize=address,undefined' or ''
      output = system.run(([[
        cd %s && export CFLAGS="$CFLAGS -Wall -Wextra -Werror %s" &&
        cmake -S . -B build -DCMAKE_PREFIX_PATH=%s >log && cmake --build build >log && build/host
      ]]):format(folder, flags, system.quote(system.build)))
    end)
    return output
  end

  it('runs a model on its own buffer, with no copy', function()
    local expected = ' 0.50 0.50\n 0.88 0.12\n 0.12 0.88\n 0.88 0.12\n'
    assert.equal(expected, hostOutput('examples/embed/host.c'))
  end)

  it(
    'gets its buffer back once, and errors for bad arguments, in one state after another',
    function()
      local round = table.concat({
        'FloatTensor: 1, DoubleTensor: 0, file: 0, number: 0',
        'th_lua_push_buffer: sizes',
        'th_lua_push_buffer: addre',
        'released while a view lives: 0',
        'released after closing: 1\n',
      }, '\n')
      assert.equal(round .. round, hostOutput('spec/fixtures/lending_host.c'))
    end
  )
end)

it('loads with no new signal handler and no new thread', function()
  local code = [[
    local function status()
      local text = io.open('/proc/self/status'):read('*a')
      return text:match('Threads:%s*%d+') .. text:match('SigBlk:.-SigCgt:%s*%x+')
    end
    local before = status()
    for name in ('torch nn nngraph optim image hdf5 threads'):gmatch('%S+') do require(name) end
    assert(status() == before, status())
    print('unchanged')
  ]]
  assert.equal('unchanged\n', system.run(system.luajit .. ' -e ' .. system.quote(code)))
end)

describe('require "nn" in a real host #install', function()
  local inNeovim = select(2, system.try('command -v nvim')) == 0 and it or pending
  inNeovim('works in Neovim', function()
    system.inFolder(function(folder)
      system.write(folder .. '/work.lua', WORK .. 'io.write(work())')
      local command = 'HOME=%s timeout 60 nvim --clean --headless -c "luafile %s/work.lua" -c qa'
      assert.equal('65536', system.run(command:format(folder, folder)))
    end)
  end)

  -- scripts/unpack-nginx puts it there.
  local nginx = paths.concat('build/nginx/usr')
  local inNginx = paths.dirp(nginx) and it or pending
  inNginx('works in the workers that nginx forks after its master has computed', function()
    system.inFolder(function(folder)
      local words = { FOLDER = folder, NGINX = nginx, WORK = WORK }
      local function filled(text)
        return (text:gsub('%$(%u+)', words))
      end
      system.write(
        folder .. '/nginx.conf',
        filled([[
          load_module $NGINX/lib/nginx/modules/ndk_http_module.so;
          load_module $NGINX/lib/nginx/modules/ngx_http_lua_module.so;
          daemon off; worker_processes 2; pid $FOLDER/pid; error_log $FOLDER/errors;
          events {}
          http {
            access_log off;
            client_body_temp_path $FOLDER/a; proxy_temp_path $FOLDER/b; fastcgi_temp_path $FOLDER/c;
            uwsgi_temp_path $FOLDER/d; scgi_temp_path $FOLDER/e;
            init_by_lua_block { $WORK package.loaded.work = work  assert(work() == 65536) }
            server {
              listen unix:$FOLDER/socket;
              location / { content_by_lua_block { ngx.say(require('work')(), ' ', ngx.worker.pid()) } }
            }
          }]])
      )
      local output = system.run(filled([[
        LD_LIBRARY_PATH=$(echo $NGINX/lib/*-linux-gnu) LUA_PATH="$NGINX/share/lua/5.1/?.lua;${LUA_PATH}" \
          timeout -k 1 60 $NGINX/sbin/nginx -p $FOLDER -e $FOLDER/errors -c nginx.conf &
        server=$!
        for _ in $(seq 300); do [ -s $FOLDER/pid ] || sleep 0.1; done
        cat $FOLDER/pid
        for _ in 1 2 3; do curl -sS --noproxy '*' -m 15 --unix-socket $FOLDER/socket http://localhost/; done
        kill $server; wait $server; cat $FOLDER/errors
      ]]))
      local master, answers = output:match('^(%d+)\n(.*)')
      assert.equal(('65536 PID\n'):rep(3), ((answers or output):gsub(' %d+\n', ' PID\n')))
      assert.not_matches(' ' .. master .. '\n', answers)
    end)
  end)
end)
