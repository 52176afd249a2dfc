local system = require('spec.support.system')

-- Runs the body of a function on each rank. It has no upvalues, and gets the package, its rank and the size.
return function(ranks, body, environment)
  local output, status
  system.inFolder(function(folder)
    system.write(folder .. '/body', string.dump(body))
    local code = 'local d = require("torch.distributed") assert = require("luassert") require("spec.support.assertions") '
      .. ('loadfile("%s/body")(d, d.rank(), d.size(), "%s")'):format(folder, folder)
    -- Open MPI does not free all that it takes.
    local settings = system.UNCLOSED .. (environment or '')
    local launcher = ranks > 0 and system.mpirun(ranks) or ''
    -- mpirun can drop what a rank wrote just before the job ended, so errors go straight to a file.
    local program = ('exec env %s %s -e %s 2>>%s/errors'):format(
      settings,
      system.th,
      system.quote(code),
      folder
    )
    system.write(folder .. '/errors', '')
    output, status = system.try(('%s sh -c %s'):format(launcher, system.quote(program)))
    output = output .. system.read(folder .. '/errors')
  end)
  return output, status
end
