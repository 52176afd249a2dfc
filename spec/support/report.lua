-- Busted's output: what failed, and one line of totals.
return function()
  local handler = require('busted.outputHandlers.base')()
  require('busted').subscribe({ 'exit' }, function()
    for _, list in ipairs({ handler.failures, handler.errors }) do
      for _, entry in ipairs(list) do
        print(('FAILED %s\n%s\n'):format(entry.name, tostring(entry.message)))
      end
    end
    local failed = handler.failuresCount + handler.errorsCount
    local pending = handler.pendingsCount > 0 and (', %d skipped'):format(handler.pendingsCount)
      or ''
    print(('%d passed, %d failed%s'):format(handler.successesCount, failed, pending))
    return nil, true
  end)
  return handler
end
