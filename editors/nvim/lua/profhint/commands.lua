-- The subcommands of `:Profhint`.

local client = require('profhint.client')
local pickers = require('profhint.pickers')

local M = {}

---Deeper rows of a tree show their depth as a number.
local MAX_INDENT = 24

---@class profhint.Subcommand
---@field run fun(words: string[], command: vim.api.keyset.create_user_command.command_args)
---@field complete? fun(lead: string, position: integer): string[]

---@param name string
---@param title string
---@return profhint.Subcommand
local function places(name, title)
  return {
    run = function(words)
      pickers.pick(name, title, words[1] == 'quickfix')
    end,
    complete = function()
      return { 'quickfix' }
    end,
  }
end

---@param name string
---@param title string
---@param argument fun(text: string): table
---@param complete? fun(lead: string): string[]
---@return profhint.Subcommand
local function choice(name, title, argument, complete)
  local function run(words)
    if #words == 0 then
      return pickers.pick(name, title)
    end
    pickers.choose(name, argument(table.concat(words, ' ')))
  end
  return { run = run, complete = complete }
end

---@param lead string
---@param ... string
---@return string[]
local function files(lead, ...)
  return vim.list_extend({ ... }, vim.fn.getcompletion(lead, 'file'))
end

---@param text string
---@return string
local function file_or_run(text)
  local is_run = vim.startswith(text, '@') and not vim.uv.fs_stat(text)
  return is_run and text or pickers.absolute(text)
end

---@param direction 1|-1
---@return profhint.Subcommand
local function hot_line(direction)
  local function jump(heat)
    local lines = vim.iter(heat):map(function(hint)
      return hint.level > 0 and hint.line + 1 or nil
    end)
    local ordered = (direction > 0 and lines or lines:rev()):totable()
    local target = vim.iter(ordered):find(function(line)
      return (line - vim.fn.line('.')) * direction > 0
    end) or ordered[1]
    if not target then
      return client.notify('this file has no hot lines')
    end
    vim.cmd(('normal! %dG^'):format(target))
  end
  return {
    run = function()
      client.request('profhint/heat', { uri = vim.uri_from_bufnr(0) }, jump)
    end,
  }
end

---@param words string[]
local function tree(words)
  local callers = vim.list_contains(words, 'callers')
  local params =
    { callers = callers, libraries = vim.list_contains(words, 'libraries'), minShare = 0.5 }
  client.request('profhint/tree', callers and client.at_cursor(params) or params, function(result)
    if not result then
      return client.notify(
        callers and 'the profile has no cost for the function at the cursor'
          or 'no profile is loaded'
      )
    end
    pickers.quickfix(
      'Call tree: ' .. result.heading,
      vim.tbl_map(function(row)
        local indent = ('· '):rep(math.min(row.depth, MAX_INDENT))
        local depth = row.depth > MAX_INDENT and row.depth .. ': ' or ''
        return {
          label = ('%7s %s%s%s'):format(row.share, indent, depth, row.label),
          location = row.location or row.dependency,
        }
      end, client.without_nulls(result.rows))
    )
  end)
end

---@param name string
---@return profhint.Subcommand
local function plain(name)
  return {
    run = function()
      pickers.choose(name, {})
    end,
  }
end

---With no pattern, it is about the function at the cursor.
---@param verb string
---@return profhint.Subcommand
local function filter(verb)
  return {
    run = function(_, command)
      local pattern = command.args:gsub('^%s*%S+%s*', '')
      pickers.choose(verb, { pattern = pattern ~= '' and pattern or nil })
    end,
  }
end

---@type table<string, profhint.Subcommand>
local subcommands = {
  record = {
    run = function(_, command)
      require('profhint.record').record((command.args:gsub('^%s*record%s*', '')))
    end,
    complete = function(lead)
      return files(lead, '--memory', '--repeat', '--with', '--name', '--for', '--load', '--url')
    end,
  },
  compare = {
    run = function(_, command)
      require('profhint.record').compare((command.args:gsub('^%s*compare%s*', '')))
    end,
    complete = function(lead)
      return files(lead, 'HEAD', '--build', '--budget', '--with', '--load')
    end,
  },
  again = { run = require('profhint.record').again },
  process = { run = require('profhint.record').process },
  load = {
    run = function(_, command)
      require('profhint.record').under_load((command.args:gsub('^%s*load%s*', '')))
    end,
    complete = function(lead)
      return files(lead)
    end,
  },
  stop = plain('stopRecording'),
  lines = places('hottestLines', 'Hottest lines, by own cost'),
  functions = places('hottestFunctions', 'Hottest functions, by own cost'),
  callers = places('callers', 'Callers'),
  callees = places('callees', 'Callees'),
  calls = places('calls', 'Callers (←) and callees (→)'),
  gains = places('gains', 'Largest gains'),
  losses = places('losses', 'Largest losses'),
  profile = choice('chooseProfile', 'Profile', function(text)
    return { path = text == 'newest' and vim.NIL or file_or_run(text) }
  end, function(lead)
    return files(lead, 'newest')
  end),
  baseline = choice('chooseBaseline', 'Baseline', function(text)
    return { path = (text == 'previous' or text == 'none') and text or file_or_run(text) }
  end, function(lead)
    return files(lead, 'previous', 'none')
  end),
  metric = choice('chooseMetric', 'Metric', function(text)
    return { metric = text }
  end),
  thread = choice('chooseThread', 'Thread', function(text)
    local label, value = text:match('^(.-)=(.*)$')
    return { label = label, value = text == 'all' and vim.NIL or value or text }
  end),
  focus = filter('focus'),
  ignore = filter('ignore'),
  hide = filter('hide'),
  time = {
    run = function(words)
      pickers.choose('chooseTime', { range = table.concat(words, ' ') })
    end,
  },
  clear = {
    run = function(words)
      if words[1] == 'one' then
        return pickers.pick('clearFilters', 'Remove a filter')
      end
      pickers.choose('clearFilters', { filter = vim.NIL })
    end,
    complete = function()
      return { 'one' }
    end,
  },
  asm = { run = require('profhint.assembly').show },
  flame = { run = require('profhint.flame').show },
  next = hot_line(1),
  prev = hot_line(-1),
  toggle = plain('toggle'),
  reload = plain('reload'),
  explain = {
    run = function(words)
      require('profhint.explain').show(words[1] == 'file')
    end,
    complete = function()
      return { 'file' }
    end,
  },
  runs = { run = require('profhint.runs').pick },
  log = { run = require('profhint.log').show },
  restart = { run = client.restart },
  tree = {
    run = tree,
    complete = function()
      return { 'callers', 'libraries' }
    end,
  },
  selection = {
    run = function(_, command)
      local range = {
        start = { line = command.line1 - 1, character = 0 },
        ['end'] = { line = command.line2, character = 0 },
      }
      client.request(
        'profhint/selection',
        { uri = vim.uri_from_bufnr(0), range = range },
        function(cost)
          client.notify(cost and cost.text or 'the profile has no cost in this file')
        end
      )
    end,
  },
  export = {
    run = function(words)
      if #words == 0 then
        return pickers.pick('export', 'Export as')
      end
      pickers.export(words[1], words[2] and table.concat(words, ' ', 2))
    end,
    complete = function(lead, position)
      return position > 1 and files(lead)
        or {
          'folded',
          'callgrind',
          'flamegraph',
          'html',
          'pprof',
          'speedscope',
          'csv',
          'markdown',
          'json',
          'run',
        }
    end,
  },
  status = {
    run = function()
      client.request('profhint/status', client.at_cursor({}), function(status)
        client.notify(table.concat(status.details, '\n'))
      end)
    end,
  },
}

---@param command vim.api.keyset.create_user_command.command_args
function M.run(command)
  local name = command.fargs[1] or (command.range > 0 and 'selection' or 'status')
  if not subcommands[name] then
    return client.notify(
      ('there is no subcommand `%s`; see :help profhint-commands'):format(name),
      vim.log.levels.ERROR
    )
  end
  subcommands[name].run(vim.list_slice(command.fargs, 2), command)
end

---@param lead string
---@param line string
---@return string[]
function M.complete(lead, line)
  local words = vim.split(line, '%s+')
  local subcommand = subcommands[words[2]]
  local all = #words <= 2 and vim.tbl_keys(subcommands)
    or subcommand and subcommand.complete and subcommand.complete(lead, #words - 2)
    or {}
  table.sort(all)
  return vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, all)
end

return M
