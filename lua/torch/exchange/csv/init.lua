---Tables as CSV or TSV. docs/csv.md states the rules.
return {
  mayBeGzipped = true,
  options = {
    columns = 'boolean|table',
    comments = 'boolean',
    decimal = 'string',
    encoding = 'string',
    header = 'boolean',
    missing = 'number',
    names = 'table',
    separator = 'string',
    skip = 'number',
  },
  read = require('torch.exchange.csv.read'),
  write = require('torch.exchange.csv.write'),
}
