local config = require('profhint.config')

local M = {}

local function check_options()
  for key in pairs(type(vim.g.profhint) == 'table' and vim.g.profhint or {}) do
    if config.defaults[key] == nil and key ~= 'server' then
      vim.health.warn(
        ('`%s` is not an option'):format(key),
        'The keys of profhint.toml go under `settings`.'
      )
    end
  end
end

---@param client vim.lsp.Client
local function check_client(client)
  vim.health.start(client.root_dir or 'profhint')
  ---@diagnostic disable-next-line: param-type-mismatch
  local reply = client:request_sync('profhint/status', vim.empty_dict(), 2000)
  if not (reply and reply.result) then
    return vim.health.error('the server does not answer', 'Run :Profhint restart.')
  end
  for _, detail in ipairs(reply.result.details) do
    local report = vim.list_contains(reply.result.problems, detail) and vim.health.warn
      or vim.health.info
    report(detail)
  end
end

function M.check()
  vim.health.start('profhint')
  local server = config.server()
  local version = server and vim.system({ server, '--version' }, { text = true }):wait(5000)
  if version and version.code == 0 then
    vim.health.ok(('%s at %s'):format(vim.trim(version.stdout or ''), server))
  else
    vim.health.error('the server was not found, or does not run', config.install_advice)
  end
  check_options()
  local clients = vim.lsp.get_clients({ name = 'profhint' })
  if #clients == 0 then
    vim.health.info('No server is running. One starts when you open a source file of a project.')
  end
  vim.tbl_map(check_client, clients)
end

return M
