-- Runs each scenario in a Neovim of its own: nvim --headless --clean -n -l run.lua

local here = vim.fn.fnamemodify(arg[0], ':p:h')
local t = dofile(here .. '/support.lua')
local scenarios = {}

function scenarios.the_built_in_client_shows_a_hint_a_lens_and_a_hover()
  local root = t.project('c.callgrind')
  vim.cmd.edit('src/c/stats/util.c')
  vim.lsp.start({ name = 'profhint', cmd = { t.server, 'serve' }, root_dir = root })
  -- Built-in hints are drawn only on lines that are in view.
  vim.cmd('normal! Gzb')
  vim.lsp.inlay_hint.enable(true)
  t.wait_for('18%.3%%', t.drawn, 23)
  if vim.fn.has('nvim-0.12') == 1 then
    vim.lsp.codelens.enable(true)
  else
    vim.lsp.codelens.refresh()
  end
  t.wait_for('18%.3%% total · 2 calls', t.drawn, 11)
  assert(t.hover(11, 45):find('stats_summary'))
end

function scenarios.the_plugin_draws_beside_clangd()
  local root = t.project('c.callgrind')
  t.load_plugin()
  vim.cmd.edit('src/c/stats/util.c')
  vim.lsp.start({ name = 'clangd', cmd = { vim.env.CLANGD, '--log=error' }, root_dir = root })
  -- Built-in hints are drawn only on lines that are in view.
  vim.cmd('normal! Gzb')
  vim.lsp.inlay_hint.enable(true)
  t.wait_for('v:', t.drawn, 23)
  t.wait_for('18%.3%%', t.drawn, 23)
  t.wait_for('18%.3%% total', t.drawn, 11)
  local hover = t.hover(11, 45)
  assert(hover:find('Callers') and hover:find('uint32_t'), hover)
  t.wait_for('callgrind.out.4242 · Ir$', require('profhint').status)
  vim.cmd('Profhint toggle')
  t.wait_for('^[^%%]*v:[^%%]*$', t.drawn, 23)
end

function scenarios.commands_pick_jump_and_export()
  local root = t.project('c-cache.callgrind')
  t.load_plugin()
  vim.cmd.edit('src/c/stats/util.c')
  t.wait_for('18%.3%%', t.drawn, 23)
  assert(t.pick('Profhint lines', 'sprintf')[1]:find('sprintf'))
  t.wait_for('main%.c:32$', t.place)
  t.wait_for('%%', t.drawn, 32)
  t.pick('Profhint callers', 'worker')
  t.wait_for('main%.c:40$', t.place)
  vim.cmd('Profhint next')
  t.wait_for('main%.c:42$', t.place)
  vim.cmd('37,47Profhint selection')
  t.wait_for('90%.8%% total %(23,835,064%)', t.last_message)
  vim.cmd('Profhint export folded out.folded')
  t.wait_for('wrote out%.folded', t.last_message)
  local total = vim.iter(vim.fn.readfile(root .. '/out.folded')):fold(0, function(sum, row)
    return sum + tonumber(row:match('%d+$'))
  end)
  assert(total == 26263343, total)
  t.pick('Profhint metric', 'D1mr')
  t.wait_for('D1mr', require('profhint').status)
  t.pick('Profhint profile', 'newest')
  vim.cmd('Profhint tree')
  t.wait_for('%% · stats_summary', function()
    return vim.inspect(vim.fn.getqflist())
  end)
  assert(
    vim.deep_equal(
      vim.fn.getcompletion('Profhint call', 'cmdline'),
      { 'callees', 'callers', 'calls' }
    )
  )
  vim.cmd('checkhealth profhint')
  t.wait_for('OK profhint %d', function()
    return table.concat(vim.fn.getline(1, '$'), '\n')
  end)
  vim.cmd('help profhint-commands')
  assert(vim.fn.expand('%:t') == 'profhint.txt')
end

function scenarios.a_line_is_explained_and_the_log_tells_how_its_file_was_found()
  t.project('c.callgrind')
  t.load_plugin()
  vim.cmd.edit('src/c/stats/util.c')
  t.wait_for('18%.3%%', t.drawn, 23)
  vim.cmd('21')
  vim.cmd('Profhint explain')
  t.wait_for('^src/c/stats/util%.c:21 has no hint: .*Function +`stats_summary`', t.floating_text)
  vim.cmd('Profhint explain file')
  t.wait_for('^src/c/stats/util%.c has %d+ hints', t.floating_text)
  vim.cmd('Profhint log')
  local log = table.concat(vim.fn.getline(1, '$'), '\n')
  assert(log:find('read a recording.*mapped a path[^\n]*stats/util%.c'), log)
  vim.cmd.edit('notes.txt')
  vim.cmd('Profhint explain')
  t.wait_for('`text`, is not in the `filetypes` option', t.last_message)
end

function scenarios.the_optimising_loop_shows_the_gain_on_the_right_line()
  local root = t.project()
  local function record()
    t.run({ 'sh', '-c', 'cc -g -O1 -pthread src/c/main.c src/c/*/util.c -o app' }, root)
    t.run({
      'valgrind',
      '-q',
      '--tool=callgrind',
      '--callgrind-out-file=callgrind.out',
      './app',
      '500',
      '10',
    }, root)
  end
  t.load_plugin()
  vim.cmd.edit('src/c/stats/util.c')
  record()
  t.wait_for('%d%%', t.drawn, 23)
  vim.cmd('Profhint baseline previous')
  vim.fn.setline(14, '    for (int round = 0; round < 4; round++)')
  vim.fn.setline(15, '        for (int i = 0; i < n; i += 2)')
  vim.fn.append(0, { '// Fewer rounds are enough.', '', '' })
  t.wait_for('%% stale', t.drawn, 18)
  t.wait_for('%d%%', t.drawn, 26)
  vim.cmd('silent write')
  record()
  t.wait_for('^ *[%d.]+%% %(−%d+%%%)$', t.drawn, 18)
  t.wait_for('^ *[%d.]+%% %(−9%d%%%)$', t.drawn, 26)
  t.wait_for('total %(−9%d%%%)', t.drawn, 14)
  t.pick('Profhint gains', 'i %+= 2')
  t.wait_for('util%.c:18$', t.place)
  -- The second row of either list: the older run, and the start or end of comparing with it.
  vim.ui.select = function(items, _, on_choice)
    on_choice(items[2])
  end
  t.wait_for('−%d+%%%% vs the previous callgrind%.out$', require('profhint').status)
  vim.cmd('Profhint runs')
  t.wait_for(' · Ir$', require('profhint').status)
  vim.cmd('Profhint runs')
  t.wait_for('−%d+%%%% vs the run from ', require('profhint').status)
end

function scenarios.record_and_record_again_show_the_gain()
  local root = t.project()
  local function build()
    t.run({ 'sh', '-c', 'cc -g -O1 -pthread src/c/main.c src/c/*/util.c -o app' }, root)
  end
  t.load_plugin()
  vim.cmd.edit('src/c/stats/util.c')
  build()
  vim.cmd('Profhint record --with callgrind ./app "500" 10')
  t.wait_for('%d%%', t.drawn, 23)
  t.wait_for('Hottest lines', t.terminal_text)
  assert(vim.fn.jobwait({ vim.bo[vim.fn.bufnr('term://')].channel }, 30000)[1] ~= -1)
  vim.fn.setline(15, '        for (int i = 0; i < n; i += 2)')
  vim.cmd('silent write')
  build()
  vim.cmd('Profhint again')
  t.wait_for('%% %(−%d+%%%)', t.drawn, 23)
  t.wait_for('Gains.*checksum', t.terminal_text)
  assert(#vim.api.nvim_list_wins() == 2)
end

function scenarios.a_comparison_shows_its_gain_on_the_line()
  local root = t.project()
  local function job(seconds)
    return { 'import time', "if __name__ == '__main__':", ('    time.sleep(%s)'):format(seconds) }
  end
  vim.fn.writefile(job(0.3), 'job.py')
  local commit = 'git init -q; git add -A; git -c user.name=a -c user.email=a@b commit -qm a'
  t.run({ 'sh', '-c', commit }, root)
  vim.fn.writefile(job(0.1), 'job.py')
  t.load_plugin()
  vim.cmd.edit('job.py')
  t.wait_for('Compare with HEAD', function()
    return vim.inspect(vim.api.nvim_buf_get_extmarks(0, -1, 0, -1, { details = true }))
  end)
  vim.cmd('2')
  vim.cmd('Profhint compare')
  t.wait_for('Faster by', t.terminal_text)
  t.wait_for('waiting %(−%d+%%', t.drawn, 3)
  t.wait_for('−%d+%%%% vs HEAD', require('profhint').status)
  assert(vim.fn.jobwait({ vim.bo[vim.fn.bufnr('term://')].channel }, 30000)[1] ~= -1)
  vim.cmd('Profhint compare @ --budget 1s -- python3 job.py')
  t.wait_for('Undecided.*against @', t.terminal_text)
end

local function answer_with(text)
  vim.ui.input = function(_, on_answer)
    on_answer(text)
  end
end

local function wait_for_terminal()
  assert(vim.fn.jobwait({ vim.bo[vim.fn.bufnr('term://')].channel }, 30000)[1] ~= -1)
end

function scenarios.a_service_has_hints_while_it_is_recorded_and_its_load_is_remembered()
  local root = t.project()
  t.run({ 'sh', '-c', ('git init -q; cp %s/fixtures/services/*.py .'):format(t.repository) }, root)
  local service = vim.system({ 'timeout', '120', 'python3', 'shop.py' }, { cwd = root })
  t.wait_for('%d', function()
    return vim.uv.fs_stat('ready') and table.concat(vim.fn.readfile('ready')) or ''
  end)
  local load = vim.system({ 'python3', 'load.py', '1500' }, { cwd = root })
  t.load_plugin()
  vim.cmd.edit('shop.py')
  answer_with('')
  assert(t.pick('Profhint process', ':%d+ .*shop%.py')[1]:find('shop%.py'))
  t.wait_for('%d%% waiting', t.drawn, 24)
  t.wait_for('^live · .*:Profhint stop', require('profhint').status)
  assert(not t.terminal_text():find('Run @'))
  require('profhint').click()
  t.wait_for(' · wall$', require('profhint').status)
  wait_for_terminal()
  load:kill('sigterm')
  service:kill('sigterm')

  answer_with('python3 load.py 40')
  vim.cmd('Profhint load python3 shop.py')
  wait_for_terminal()
  vim.cmd('24s/0.03/0.005/ | silent write')
  vim.cmd('Profhint again')
  t.wait_for('waiting %(−[78]%d%%', t.drawn, 24)
end

---A project with a Makefile and one good run, in which line 23 is hot.
local function recorded_project()
  local root = t.project()
  local rule = 'app: src/c/stats/util.c\n\tcc -g -O1 -pthread src/c/main.c src/c/*/util.c -o app'
  vim.fn.writefile(vim.split(rule, '\n'), 'Makefile')
  t.run({ 'sh', '-c', ('make && %s record ./app 200000 10'):format(t.server) }, root)
  t.load_plugin()
  vim.cmd.edit('src/c/stats/util.c')
  t.wait_for('%d%%', t.drawn, 23)
  return root
end

function scenarios.a_forgotten_build_is_offered_and_moves_no_hint()
  recorded_project()
  vim.fn.append(0, { '// a', '// b' })
  vim.cmd('silent write')
  t.pick('Profhint again', 'Record the old build')
  t.wait_for('is older than src/c/stats/util%.c', t.terminal_text)
  t.wait_for('^old build', require('profhint').status)
  t.wait_for('^%s*[%d.]+%%$', t.drawn, 25)
  assert(t.drawn(23) == '', t.drawn(23))
  assert(vim.fn.jobwait({ vim.bo[vim.fn.bufnr('term://')].channel }, 30000)[1] ~= -1)
  t.pick('Profhint again', '^Build with make')
  t.wait_for('^%./app', require('profhint').status)
  t.wait_for('^%s*[%d.]+%%$', t.drawn, 25)
end

function scenarios.a_crash_is_named_and_leaves_the_last_good_hints()
  local root = recorded_project()
  local hint = t.drawn(23)
  vim.fn.writefile({ 'int main(void) { *(volatile int *)0 = 1; }' }, 'crash.c')
  t.run({ 'cc', '-g', 'crash.c', '-o', 'app' }, root)
  vim.cmd('Profhint again')
  t.wait_for('killed by SIGSEGV', t.terminal_text)
  t.wait_for('last run: SIGSEGV', require('profhint').status)
  assert(t.drawn(23) == hint, t.drawn(23))
end

function scenarios.the_benchmark_at_the_cursor_is_marked_and_recorded()
  t.project()
  vim.fn.writefile({ 'module a' }, 'go.mod')
  vim.fn.writefile({
    'package a',
    'import "testing"',
    'var s = 1',
    'func BenchmarkA(b *testing.B) {',
    '  for i := 0; i < b.N; i++ { s = s*31%1000003 + i }',
    '}',
  }, 'a_test.go')
  t.load_plugin()
  vim.cmd.edit('a_test.go')
  t.wait_for('Profile', t.drawn, 4)
  vim.cmd('5')
  vim.cmd('Profhint record')
  t.wait_for('%d%%', t.drawn, 5)
  t.wait_for('BenchmarkA', t.terminal_text)
  t.wait_for('%% total', t.drawn, 4)
  local with_mark = t.drawn(4)
  local without, count = with_mark:gsub(' ?● Profile ?', '')
  assert(count == 1, with_mark)
  require('profhint').setup({ record_lens = false })
  t.wait_for('^' .. vim.pesc(without) .. '$', t.drawn, 4)
end

local function panel_text(name)
  return table.concat(vim.fn.getbufline('profhint://' .. name, 1, '$'), '\n')
end

local function press(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), 'x', false)
end

local function record(flags)
  local root = t.project()
  t.run({ 'sh', '-c', 'cc -g -O1 -pthread src/c/main.c src/c/*/util.c -o app' }, root)
  t.run({ 'sh', '-c', ('%s record %s'):format(t.server, flags) }, root)
  t.load_plugin()
  vim.cmd.edit('src/c/stats/util.c')
  t.wait_for('%d%%', t.drawn, 23)
end

function scenarios.the_keyboard_walks_and_narrows_the_flame_graph()
  t.project()
  t.run({ 'cp', t.repository .. '/fixtures/profiles/perf/c-dwarf.srcline.perf.txt', 'perf.txt' })
  t.load_plugin()
  vim.cmd.edit('src/c/stats/util.c')
  t.wait_for('%d%%', t.drawn, 23)
  local function selected()
    return vim.wo.winbar
  end
  vim.cmd('Profhint flame')
  t.wait_for('█.*\n▏worker', panel_text, 'flame')
  press('j')
  local first = selected()
  press('l')
  assert(selected() ~= first, first)
  press('hk')
  t.wait_for('  worker', selected)
  vim.fn.search('stats_sum')
  press('z')
  t.wait_for('\n▏stats_summary *\n', panel_text, 'flame')
  press('<BS><BS>F')
  t.wait_for('CPU · focus stats_summary\n', panel_text, 'flame')
  vim.fn.search('checksum')
  press('H')
  t.wait_for('focus stats_summary · hide checksum', require('profhint').status)
  press('Xb')
  t.wait_for('CPU · bottom up\n', panel_text, 'flame')
  press('bL')
  t.wait_for('▏start_thread', panel_text, 'flame')
  press('L3G20|v20lt')
  t.wait_for('CPU · time [%d.]+m?s%.%.', panel_text, 'flame')
  press('d')
  t.wait_for('against no baseline', panel_text, 'flame')
  vim.fn.search('▏worker')
  press('<CR>')
  t.wait_for('main%.c:37$', t.place)
  vim.cmd('Profhint ignore check.um')
  t.wait_for('ignore check.um · time', require('profhint').status)
  t.pick('Profhint clear one', 'ignore')
  vim.cmd('Profhint time')
  t.wait_for('^perf%.txt · CPU$', require('profhint').status)
end

function scenarios.the_flame_graph_tells_two_methods_of_one_name_apart()
  t.project()
  vim.fn.writefile({
    'class Reader:',
    '    def run(self):',
    '        parse()',
    'class Writer:',
    '    def run(self):',
    '        flush()',
    'def main():',
    '    Reader().run(), Writer().run()',
  }, 'app.py')
  vim.fn.writefile({
    'main (app.py:8);run (app.py:3);parse 70',
    'main (app.py:8);run (app.py:6);flush 30',
  }, 'a.folded')
  t.load_plugin()
  vim.cmd.edit('app.py')
  t.wait_for('100%.0%%', t.drawn, 8)
  vim.cmd('Profhint flame')
  t.wait_for('▏parse *▏flush', panel_text, 'flame')
  press('jlz')
  t.wait_for('\n▏[%w.]*run *\n▏flush *$', panel_text, 'flame')
  press('<BS>')
  t.wait_for('▏parse *▏flush', panel_text, 'flame')
  press('<CR>')
  t.wait_for('app%.py:5$', t.place)
end

function scenarios.instructions_follow_the_cursor()
  record('--with callgrind ./app 500 10')
  vim.cmd('16')
  vim.cmd('Profhint asm')
  t.wait_for('^checksum in app: [%d.]+%% self %(Ir%).*util%.c:16 .*↑', panel_text, 'asm')
  t.wait_for('Costliest instructions', t.hover, 16, 14)
  vim.cmd('wincmd l')
  vim.fn.search('↑')
  press('<CR>')
  assert(vim.fn.getline('.'):find('▸'), vim.fn.getline('.'))
  vim.cmd('wincmd h')
  vim.cmd('23')
  vim.cmd('doautocmd CursorMoved')
  t.wait_for('^stats_summary in app.*call checksum', panel_text, 'asm')
  vim.cmd('wincmd l')
  assert(vim.fn.getline('.'):find('call checksum'), vim.fn.getline('.'))
  press('<CR>')
  t.wait_for('util%.c:23$', t.place)
  vim.cmd('Profhint focus')
  t.wait_for('focus stats_summary', require('profhint').status)
  vim.cmd('Profhint clear')
  t.wait_for('Ir$', require('profhint').status)
end

function scenarios.a_librarys_file_gets_hints_once_it_is_opened()
  local root, library = t.project(), vim.fn.tempname()
  vim.fn.mkdir(library .. '/site-packages', 'p')
  library = library .. '/site-packages/fast.py'
  vim.fn.writefile({ 'def spin():', '    return sum(range(9))' }, library)
  vim.fn.writefile({ 'def main():', '    spin()' }, 'app.py')
  vim.fn.writefile({ ('main (%s/app.py:2);spin (%s:2) 10'):format(root, library) }, 'a.folded')
  t.load_plugin()
  vim.cmd.edit('app.py')
  t.wait_for('100%.0%%', t.drawn, 2)
  vim.cmd('Profhint flame')
  t.wait_for('▏spin', panel_text, 'flame')
  press('j<CR>')
  t.wait_for('fast%.py:2$', t.place)
  t.wait_for('100%.0%%', t.drawn, 2)
end

function scenarios.a_line_that_waits_says_so_in_a_colour_of_its_own()
  local root = t.project()
  local text = { 'import time', 'for _ in range(40):', '    time.sleep(0.03)' }
  vim.fn.writefile(text, 'job.py')
  t.run({ t.server, 'record', 'python3', 'job.py' }, root)
  t.load_plugin()
  vim.cmd.edit('job.py')
  t.wait_for('%d%% waiting', t.drawn, 3)
  local function marks()
    return vim.inspect(vim.api.nvim_buf_get_extmarks(0, -1, 0, -1, { details = true }))
  end
  t.wait_for('ProfhintWaiting5', marks)
  vim.cmd('Profhint flame')
  t.wait_for('ProfhintHintWaiting.*ProfhintFlameWaiting', marks)
end

function scenarios.a_hint_stays_in_sight_in_a_narrow_window()
  t.project('c.callgrind')
  t.load_plugin()
  vim.cmd.edit('src/c/stats/util.c')
  vim.wo.wrap = false
  local function position()
    local marks = vim.api.nvim_buf_get_extmarks(0, -1, { 22, 0 }, { 22, -1 }, { details = true })
    return marks[1] and marks[1][4].virt_text_pos or ''
  end
  t.wait_for('^eol$', position)
  vim.cmd('20vsplit | doautocmd WinResized')
  t.wait_for('^right_align$', position)
end

function scenarios.a_missing_or_crashed_server_says_what_to_do()
  t.project('c.callgrind')
  vim.g.profhint = { server = '/no/such/profhint' }
  t.load_plugin()
  vim.cmd.edit('src/c/stats/util.c')
  t.wait_for('cargo build', t.last_message)
  require('profhint').setup({})
  t.wait_for('18%.3%%', t.drawn, 23)
  vim.uv.kill(vim.api.nvim_get_proc_children(vim.fn.getpid())[1], 'sigkill')
  t.wait_for(':Profhint restart', table.concat, t.messages)
  t.wait_for('^$', t.drawn, 23)
  vim.cmd('Profhint restart')
  t.wait_for('18%.3%%', t.drawn, 23)
end

if arg[1] then
  -- In an empty cache, Go would compile its whole library.
  vim.env.GOCACHE = vim.trim(vim.fn.system({ 'go', 'env', 'GOCACHE' }))
  vim.env.XDG_CACHE_HOME, vim.env.XDG_DATA_HOME = vim.fn.tempname(), vim.fn.tempname()
  return scenarios[arg[1]]()
end

local failed = 0
for name in vim.spairs(scenarios) do
  local result =
    vim.system({ vim.v.progpath, '--headless', '--clean', '-n', '-l', arg[0], name }):wait()
  failed = failed + (result.code == 0 and 0 or 1)
  io.write(
    result.code == 0 and 'ok   ' or 'FAIL ',
    name,
    '\n',
    result.code == 0 and '' or result.stderr .. '\n'
  )
end
io.write(('%d passed, %d failed\n'):format(vim.tbl_count(scenarios) - failed, failed))
os.exit(failed == 0 and 0 or 1)
