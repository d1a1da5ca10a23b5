-- Runs `profhint record` or `compare` in a terminal window.

local client = require('profhint.client')
local config = require('profhint.config')

local M = {}

local HEIGHT = 14
---The terminal of the last recording.
---@type integer?
local terminal

---@param command string|string[]
---@param folder string
---@param on_success? fun()
local function in_terminal(command, folder, on_success)
  local old = terminal and vim.api.nvim_buf_is_valid(terminal) and terminal or nil
  if old and vim.fn.jobwait({ vim.bo[old].channel }, 0)[1] == -1 then
    return client.notify(
      'a recording is under way; end it with :Profhint stop',
      vim.log.levels.WARN
    )
  end
  if vim.bo.modified then
    client.notify('this buffer is not saved, so its changes will not run', vim.log.levels.WARN)
  end
  terminal = vim.api.nvim_create_buf(false, true)
  local window = old and vim.fn.win_findbuf(old)[1]
  if window then
    vim.api.nvim_win_set_buf(window, terminal)
  else
    window = vim.api.nvim_open_win(terminal, false, { split = 'below', win = -1, height = HEIGHT })
  end
  if old then
    vim.api.nvim_buf_delete(old, { force = true })
  end
  vim.api.nvim_win_call(window, function()
    local function on_exit(_, status)
      if on_success and status == 0 then
        vim.schedule(on_success)
      end
    end
    vim.fn.jobstart(command, { term = true, cwd = folder, on_exit = on_exit })
    -- A terminal follows its output only from the last line.
    vim.cmd('normal! G')
  end)
end

---The program and the workspace. The user hears why if either is missing.
---@return string?, string?
local function project()
  local server, root = config.server(), client.root()
  if not (server and root) then
    local why = server and 'this is no project; :cd to one' or config.install_advice
    client.notify(why, vim.log.levels.WARN)
  end
  return server, root
end

---@param words string[] the first is the verb
---@param folder? string
local function run(words, folder)
  local server, root = project()
  if server and root then
    in_terminal(vim.list_extend({ server, words[1], '--root', root }, words, 2), folder or root)
  end
end

---With nothing typed, it takes the main, test or benchmark at the cursor, or else asks.
---@param start string[] the verb, and what else comes before the command
---@param typed string
local function run_typed(start, typed)
  local function go(command, folder)
    run(vim.iter({ start, '--', command }):flatten():totable(), folder)
  end
  local function ask()
    local prompt = ('Command to %s: '):format(start[1])
    vim.ui.input({ prompt = prompt, completion = 'shellcmdline' }, function(answer)
      if answer and vim.trim(answer) ~= '' then
        go(vim.trim(answer), vim.fn.getcwd())
      end
    end)
  end
  if typed ~= '' then
    return go(typed, vim.fn.getcwd())
  elseif not client.get(0) then
    return ask()
  end
  client.request('profhint/runnables', client.at_cursor({}), function(found)
    if not found[1] then
      return ask()
    end
    go(found[1].command, found[1].folder)
  end)
end

---@param typed string
function M.record(typed)
  run_typed({ 'record' }, typed)
end

---@param typed string `[BASE] [OPTION...] [-- COMMAND]`
function M.compare(typed)
  local base, rest = typed:match('^([^%s-]%S*)%s*(.*)$')
  run_typed({ 'compare', base or 'HEAD' }, rest or typed)
end

---The last answer to each question, which is offered again.
---@type table<string, string>
local answers = {}

---@param prompt string
---@param on_answer fun(answer: string) is not called if the user backs out
local function ask_again(prompt, on_answer)
  local options = { prompt = prompt, default = answers[prompt], completion = 'shellcmdline' }
  vim.ui.input(options, function(answer)
    if answer then
      answers[prompt] = vim.trim(answer)
      on_answer(answers[prompt])
    end
  end)
end

---Starts a service, and ends it when its load is through.
---@param service string
function M.under_load(service)
  local function ask_for_load(command)
    ask_again('Command that sends it requests: ', function(load)
      if command ~= '' and load ~= '' then
        run({ 'record', '--load=' .. load, '--', command }, vim.fn.getcwd())
      end
    end)
  end
  if service ~= '' then
    return ask_for_load(service)
  end
  ask_again('Command that starts the service: ', ask_for_load)
end

---@class profhint.Process
---@field pid integer
---@field command string
---@field ports integer[]

---@param process profhint.Process
---@return string
local function describe(process)
  local ports = vim.tbl_map(function(port)
    return (' :%d'):format(port)
  end, process.ports)
  return ('%d%s  %s'):format(process.pid, table.concat(ports), (process.command:gsub('%c', ' ')))
end

---Offers the user's own processes, those of the workspace first.
function M.process()
  local server, root = project()
  if not (server and root) then
    return
  end
  local listed = vim.system({ server, 'processes', '--root', root, '--format', 'json' }):wait()
  if listed.code ~= 0 then
    return client.notify(vim.trim(listed.stderr or ''), vim.log.levels.ERROR)
  end
  local options = { prompt = 'Record a running process', format_item = describe }
  vim.ui.select(vim.json.decode(listed.stdout or '[]'), options, function(picked)
    if not picked then
      return
    end
    ask_again('Command that sends it requests (none: until :Profhint stop): ', function(load)
      local words = { 'record', '--pid=' .. picked.pid, load ~= '' and '--load=' .. load or nil }
      run(words, vim.fn.getcwd())
    end)
  end)
end

---@class profhint.Build
---@field command string
---@field folder string

---The user's own 'makeprg', or else the build that the server has found.
---@param found any
---@return profhint.Build?
local function build_of(found)
  if vim.o.makeprg ~= 'make' then
    local command = vim.fn.expandcmd((vim.o.makeprg:gsub('%$%*', '')))
    return { command = command, folder = vim.fn.getcwd() }
  end
  return type(found) == 'table' and { command = found.command, folder = found.folder } or nil
end

---Offers to build first, if the program is older than its source.
function M.again()
  local function record()
    run({ 'record', '--again' })
  end
  if not client.get(0) then
    return record()
  end
  client.request('profhint/unbuilt', client.at_cursor({}), function(offer)
    local build = offer and build_of(offer.build)
    if not build then
      return record()
    end
    local choices = { ('Build with %s, then record'):format(build.command), 'Record the old build' }
    local prompt = ('%s is newer than %s'):format(offer.file, offer.program)
    vim.ui.select(choices, { prompt = prompt, format_item = tostring }, function(choice)
      if choice == choices[1] then
        in_terminal(build.command, build.folder, record)
      elseif choice then
        record()
      end
    end)
  end)
end

return M
