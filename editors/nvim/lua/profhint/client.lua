-- Starts the server and sends it requests.

local config = require('profhint.config')

local M = {}

local told_missing = false

---@param text string
---@param level? integer
function M.notify(text, level)
  vim.notify('profhint: ' .. text, level or vim.log.levels.INFO)
end

---Never the home folder or `/`, which the server would have to search whole.
---@param path string
---@return string?
local function root_of(path)
  local cwd = vim.fn.getcwd()
  local candidates = {
    vim.fs.root(path, 'profhint.toml') or false,
    vim.fs.root(path, '.git') or false,
    vim.fs.relpath(cwd, path) and cwd or false,
  }
  for _, root in ipairs(candidates) do
    if
      root
      and vim.fs.normalize(root) ~= vim.fs.normalize('~')
      and vim.fs.dirname(root) ~= root
    then
      return root
    end
  end
end

---@param id integer
local function refresh(id)
  local client = vim.lsp.get_client_by_id(id)
  for buffer in pairs(client and client.attached_buffers or {}) do
    require('profhint.draw').schedule(buffer)
  end
  require('profhint.status').update(id)
  vim.api.nvim_exec_autocmds('User', { pattern = 'ProfhintChanged', modeline = false })
end

---@param root string
---@param server string
---@return vim.lsp.ClientConfig
local function client_config(root, server)
  local capabilities = vim.lsp.protocol.make_client_capabilities()
  capabilities.experimental = { profhint = true }
  -- The built-in refresh would redraw other servers' hints. `profhint/changed` stands in for it.
  capabilities.workspace.inlayHint, capabilities.workspace.codeLens = nil, nil
  return {
    name = 'profhint',
    cmd = { server, 'serve' },
    root_dir = root,
    capabilities = capabilities,
    init_options = { profhint = config.get().settings },
    handlers = {
      ['window/logMessage'] = require('profhint.log').add,
      ['profhint/changed'] = function(_, _, context)
        refresh(context.client_id)
      end,
    },
    on_init = function(client)
      -- Neovim draws a line's hints from the first server that answers, so we draw our own.
      client.server_capabilities.inlayHintProvider = nil
      client.server_capabilities.codeLensProvider = nil
    end,
    on_attach = function(_, buffer)
      require('profhint.draw').follow(buffer)
    end,
    on_exit = vim.schedule_wrap(function(code, signal, id)
      require('profhint.status').forget(id)
      vim.tbl_map(require('profhint.draw').schedule, vim.api.nvim_list_bufs())
      if (code ~= 0 or signal ~= 0) and signal ~= 15 and vim.v.exiting == vim.NIL then
        local logs = ':Profhint log has its last steps, and its errors are in '
          .. vim.lsp.log.get_filename()
        M.notify('the server stopped. Run :Profhint restart. ' .. logs, vim.log.levels.ERROR)
      end
    end),
  }
end

---@param buffer integer
---@return boolean
local function is_source(buffer)
  local is_known = vim.list_contains(config.get().filetypes or {}, vim.bo[buffer].filetype)
  local path = vim.api.nvim_buf_get_name(buffer)
  return is_known and vim.bo[buffer].buftype == '' and path ~= '' and not path:find('://', 1, true)
end

---@param buffer integer
---@return string? root
---@return string? reason Why the buffer gets no server.
local function project_of(buffer)
  local path, filetype = vim.api.nvim_buf_get_name(buffer), vim.bo[buffer].filetype
  if vim.bo[buffer].buftype ~= '' or path == '' or path:find('://', 1, true) then
    return nil, 'it is not a file'
  elseif not vim.list_contains(config.get().filetypes or {}, filetype) then
    return nil, ('its filetype, `%s`, is not in the `filetypes` option'):format(filetype)
  end
  local root = root_of(path)
  return root,
    not root and 'it is in no project; put a profhint.toml in its top folder, or :cd there' or nil
end

---@param buffer integer
---@return string
function M.why_unattached(buffer)
  local _, reason = project_of(buffer)
  return reason or 'the server is not running; run :Profhint restart, or see :checkhealth profhint'
end

---@param buffer integer
function M.attach(buffer)
  local root = project_of(buffer)
  if not root then
    -- It may be a library's file that a project's profile has cost in.
    local running = is_source(buffer) and M.get(math.max(0, vim.fn.bufnr('#')))
    if running then
      vim.lsp.buf_attach_client(buffer, running.id)
    end
    return
  end
  local server = config.server()
  if server then
    vim.lsp.start(client_config(root, server), { bufnr = buffer })
  elseif not told_missing then
    told_missing = true
    M.notify('the server was not found. ' .. config.install_advice, vim.log.levels.WARN)
  end
end

---The client of a buffer, else any.
---@param buffer integer
---@return vim.lsp.Client?
function M.get(buffer)
  return vim.lsp.get_clients({ name = 'profhint', bufnr = buffer })[1]
    or vim.lsp.get_clients({ name = 'profhint' })[1]
end

---The project of this buffer, else of any that has a server, else of the current directory.
---@return string?
function M.root()
  local client = M.get(0)
  return client and client.root_dir or root_of(vim.fs.joinpath(vim.fn.getcwd(), 'file'))
end

local function attach_all()
  vim.iter(vim.api.nvim_list_bufs()):filter(vim.api.nvim_buf_is_loaded):each(M.attach)
end

function M.reconfigure()
  for _, client in ipairs(vim.lsp.get_clients({ name = 'profhint' })) do
    client:notify(
      'workspace/didChangeConfiguration',
      { settings = { profhint = config.get().settings } }
    )
    refresh(client.id)
  end
  attach_all()
end

function M.restart()
  for _, client in ipairs(vim.lsp.get_clients({ name = 'profhint' })) do
    client:stop()
  end
  vim.wait(2000, function()
    return #vim.lsp.get_clients({ name = 'profhint' }) == 0
  end)
  told_missing = false
  attach_all()
end

---Neovim decodes a null as `vim.NIL`, which counts as true.
---@param value any
---@return any
function M.without_nulls(value)
  for key, inner in pairs(type(value) == 'table' and value or {}) do
    value[key] = M.without_nulls(inner)
  end
  return value ~= vim.NIL and value or nil
end

---Adds the cursor to `params`.
---@param params table
---@return table
function M.at_cursor(params)
  local position = { line = vim.fn.line('.') - 1, character = 0 }
  return vim.tbl_extend('keep', params, { uri = vim.uri_from_bufnr(0), position = position })
end

---@param method string
---@param params table
---@param on_result? fun(result: any)
---@param client? vim.lsp.Client
function M.request(method, params, on_result, client)
  client = client or M.get(0)
  if not client then
    return M.notify(
      'the server is not running here. Open a source file of a project, or see :checkhealth profhint',
      vim.log.levels.WARN
    )
  end
  ---@diagnostic disable-next-line: param-type-mismatch
  client:request(method, params, function(failure, result)
    if failure then
      M.notify(failure.message, vim.log.levels.WARN)
    elseif on_result then
      on_result(result)
    end
  end)
end

---@param name string
---@param argument table
---@param on_result? fun(result: any)
---@param client? vim.lsp.Client
function M.execute(name, argument, on_result, client)
  M.request(
    'workspace/executeCommand',
    { command = 'profhint.' .. name, arguments = { M.at_cursor(argument) } },
    on_result,
    client
  )
end

return M
