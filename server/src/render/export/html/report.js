"use strict";(()=>{var h=JSON.parse(document.getElementById("data")?.textContent??""),M=({file:e,line:t})=>`F${e}L${t}`;function _({file:e,
line:t}){let o=h.files[e]?.lines.find(({number:r})=>r>=t);o&&(location.hash=M({file:e,line:o.number}))}var he=["callers","libraries","compared"],L;function ue(e){if(e.kind==="fetch"){let t=e.shape;L=h.trees[he.reduce((i,n,a)=>i+
(t[n]?1<<a:0),0)];let r={data:L?{...L,title:h.title,against:h.baseline}:null,filters:[],activity:null};window.dispatchEvent(
new MessageEvent("message",{data:r}))}else if(e.kind==="open"&&e.takeFocus){let t=L?.rows[e.row]?.location;t&&_(t)}}Object.
assign(window,{acquireVsCodeApi:()=>({postMessage:ue,getState:()=>({compared:h.baseline!==null}),setState:()=>{},hasNoFilters:!0})});function K(e){let t=[];return e.map((o,r)=>{let i={row:o,index:r,parent:t[o.depth-1],children:[]};return i.parent?.children.
push(i),t[o.depth]=i,i})}function x(e){let t=[];for(let o=e;o;o=o.parent)t.push(o);return t.reverse()}function A(e){return x(
e).map(({row:t})=>t.function)}function y(e,t){let o,r=e.filter(({parent:i})=>!i);for(let i of t){let n=r.find(({row:a})=>a.
function===i);if(!n)break;o=n,r=n.children}return o}var fe={f:"focus",i:"ignore",h:"hide"},me=4e3,B=acquireVsCodeApi(),W="No profile is loaded. Record one with Profhint: Re\
cord a Command.",q=!B.hasNoFilters,m=e=>B.postMessage(e);function G(e){window.addEventListener("message",({data:t})=>"no\
tice"in t?ge(t):e(t))}function ge({notice:e}){document.getElementById("notice")?.remove();let t=s("p",{id:"notice",role:"\
status"},e);document.body.append(t),setTimeout(()=>t.remove(),me)}function U(e){let t={...e,...B.getState()};return[t,o=>B.
setState(Object.assign(t,o))]}function s(e,t={},...o){let r=Object.assign(document.createElement(e),t);return r.append(...o),
r}function J(e,{function:t}){let o={webviewSection:"function",function:t,preventDefaultContextMenuItems:!0};t!==null&&(e.
dataset.vscodeContext=JSON.stringify(o))}function X(e,t){let o=fe[e.key.toLowerCase()];return o&&m({kind:"filter",row:t,
verb:o}),e.key==="Enter"&&m({kind:"open",row:t,takeFocus:!0}),!!o||e.key==="Enter"}function H(e,t){e.addEventListener("k\
eydown",o=>{!o.ctrlKey&&!o.metaKey&&!o.altKey&&t(o)&&o.preventDefault()})}function Q({dependency:e}){return e?`
${decodeURIComponent(new URL(e.uri).pathname)}`:""}var Y=20,be=1,we=16,I=({total:e,change:t})=>Math.max(0,e+(t?.before??0));function $(e){return[e.name,e.text,e.change?.text].
filter(Boolean).join("  ")}function ve({name:e,own:t,total:o,waiting:r,change:i}){if(i){let a=Math.abs(o-i.before)/Math.
max(o,i.before,1);return i.significant?`hsl(${o>i.before?4:212} 90% ${84-20*a}%)`:"hsl(0 0% 82%)"}let n=[...e].reduce((a,u)=>(a*
31+u.charCodeAt(0))%97,0)/97;return r>o/2?`hsl(${196+16*n} ${t?90:55}% ${t?68:78}%)`:t?`hsl(${14+28*n} 95% 66%)`:`hsl(21\
2 22% ${70+10*n}%)`}var k=class{branches;starts=[];whole;drawn=new Map;constructor(t){this.branches=K(t);let o=[0];for(let{
row:r}of this.branches){let i=o[r.depth]??0;this.starts.push(i),[o[r.depth],o[r.depth+1]]=[i+I(r),i]}this.whole=o[0]??0}shareOf(t){
let o=new Set,[r,i]=[0,0];for(let n of this.branches){let a=o.has(n.parent);(a||t(n.row))&&o.add(n),r+=!a&&o.has(n)?n.row.
total:0,i+=n.parent?0:n.row.total}return r/(i||1)}draw(t,o,r){let[i,n]=o?[this.starts[o.index]??0,I(o.row)]:[0,this.whole],
[a,u,f]=[new Set(x(o)),t.clientWidth,document.createDocumentFragment()],p=0;this.drawn=new Map;for(let d of this.branches){
let{row:c,index:v,parent:V}=d,de=!o||c.depth>o.row.depth&&V&&this.drawn.has(V),[le,S]=a.has(d)?[0,1]:[((this.starts[v]??
0)-i)/n,I(c)/n];if(!a.has(d)&&!(de&&S*u>=be))continue;let pe=c.change?.significant?`${c.label} ${c.change.text}`:c.label,
b=s("div",{id:`frame-${v}`,className:"frame",role:"treeitem",ariaLevel:String(c.depth+1)},S*u>=we?pe:"");b.title=$(c)+Q(
c),b.dataset.row=String(v),b.classList.toggle("above",a.has(d)&&d!==o),r&&b.classList.add(r(c)?"found":"faded"),b.style.
setProperty("--colour",ve(c)),Object.assign(b.style,{left:`${100*le}%`,width:`${100*S}%`,top:`${c.depth*Y}px`}),J(b,c),this.
drawn.set(d,b),f.append(b),p=Math.max(p,c.depth+1)}t.style.height=`${p*Y}px`,t.replaceChildren(f)}neighbour(t,o){let r=[
...this.drawn.keys()].filter(({row:n})=>n.depth===t.row.depth);return{ArrowUp:t.parent,ArrowDown:t.children.find(n=>this.
drawn.has(n)),ArrowLeft:r[r.indexOf(t)-1],ArrowRight:r[r.indexOf(t)+1]}[o]}};var xe=3;function O(e,t){let[o,r]=t>=2e9?["s",1e9]:t>=2e6?["ms",1e6]:["us",1e3],i=Math.max(0,3-Math.floor(Math.log10(t/r)));
return`${Number((e/r).toFixed(i))}${o}`}function ye({levels:e,waiting:t}){let o=e.map((r,i)=>{let n=s("i",{className:t[i]?
"waiting":""});return n.style.height=`${r}%`,n});return s("div",{className:"track"},...o)}function ke({name:e,value:t}){
let o=t===null?e:`Show only thread ${e}`,r=s("button",{title:o,disabled:t===null},e);return r.onclick=()=>t!==null&&m({kind:"\
thread",value:t}),r}function Z({duration:e,range:t,threads:o}){let r=s("div",{className:"chosen",hidden:!t}),n=s("div",{
id:"tracks",title:"Drag to choose a time range. Click for the whole run."},...o.map(ye),r),a=s("input",{id:"time",ariaLabel:"\
Time range",placeholder:`0..${O(e,e)}`}),u=(p,d)=>{let[c,v]=[Math.min(p,d),Math.max(p,d)];r.hidden=!1,r.style.left=`${100*
c/e}%`,r.style.width=`${100*(v-c)/e}%`,a.value=`${O(c,e)}..${O(v,e)}`},f=({clientX:p})=>{let{left:d,width:c}=n.getBoundingClientRect();
return e*Math.max(0,Math.min(1,(p-d)/c))};return n.onpointerdown=p=>{p.button===0&&(n.setPointerCapture(p.pointerId),n.onpointermove=
d=>u(f(p),f(d)),n.onpointerup=d=>{n.onpointermove=n.onpointerup=null,m({kind:"time",range:Math.abs(d.clientX-p.clientX)<
xe?null:a.value})})},a.onchange=()=>m({kind:"time",range:a.value}),t&&u(...t),[s("div",{id:"threads"},...o.map(ke)),n,a]}var ee=.05,Te=q?" \xB7 f, i, h: focus, ignore, hide":"",te=`Click or Space: zoom \xB7 Esc: out \xB7 Enter: source${Te} \xB7\
 /: search`,Ee="Red grew, blue shrank, grey is within noise. Widths are of both runs together.",[w,F]=U({callers:!1,libraries:!1,
compared:!1,search:"",zoom:[],selected:[]}),R=s("span",{id:"title"}),oe=s("span",{id:"filters"}),re=s("div",{id:"strip"}),
ne=s("span",{id:"found",role:"status"}),E=s("p",{id:"details"}),g=s("div",{id:"graph",tabIndex:0,role:"tree",ariaLabel:"\
Flame graph"}),T=s("input",{id:"search",type:"search",placeholder:"Search",ariaLabel:"Search",value:w.search}),l=new k([]),
N=te,ie=()=>x(y(l.branches,w.selected)).findLast(t=>l.drawn.has(t))??l.drawn.keys().next().value;function se(){let{callers:e,
libraries:t,compared:o}=w;m({kind:"fetch",shape:{callers:e,libraries:t,compared:o,minShare:ee}})}function ae(){let e=ie(),
t=e&&l.drawn.get(e);g.querySelector("[aria-selected]")?.removeAttribute("aria-selected"),t?.setAttribute("aria-selected",
"true"),g.setAttribute("aria-activedescendant",t?.id??"")}function P(){let e=w.search.trim().toLowerCase(),t=i=>[i.name,
i.label].some(n=>n.toLowerCase().includes(e));l.draw(g,y(l.branches,w.zoom),e?t:void 0);let o=e&&l.branches.some(({row:i})=>t(
i)),r=()=>`${(100*l.shareOf(t)).toFixed(1)}% in or under a match`;ne.textContent=o?r():e&&`No match of ${ee}% or more`,ae()}
function j(e){F({selected:A(e)}),ae(),E.textContent=$(e.row),l.drawn.get(e)?.scrollIntoView({block:"nearest"})}function C(e){
F({zoom:A(e)}),P()}function ce({target:e}){return l.branches[Number(e.dataset.row??NaN)]}function D(e,t){let o=s("input",
{id:e,type:"checkbox",checked:w[e]});return o.onchange=()=>{F({[e]:o.checked,...e==="compared"?{}:{zoom:[],selected:[]}}),
se()},s("label",{},o,t)}function Me(e){let t=s("button",{className:"chip",title:`Remove the filter: ${e}`},`${e} \xD7`);
return t.onclick=()=>m({kind:"clear",filter:e}),t}var z=D("compared","Change");function Le({data:e,filters:t,activity:o}){
let r=!!e?.against&&w.compared,[i]=e?.heading.split(" \xB7 ")??[];R.textContent=e?`${e.title} \xB7 ${i}${r?` \xB7 against ${e.
against}`:""}`:"",R.title=R.textContent,oe.replaceChildren(...t.map(Me));let n=document.activeElement?.id==="time",a=s("\
p",{className:"note"},e?"This profile has no timeline, so it has no time range.":W);re.replaceChildren(...o?Z(o):[a]),n&&
document.getElementById("time")?.focus(),z.title=e?.against?`Against ${e.against}`:"Choose a baseline first",z.control?.
toggleAttribute("disabled",!e?.against),N=(e?.estimated?"Paths (~) are estimated from a call graph. ":"")+(r?Ee:te),E.textContent=
N;let u=l.branches.length===0;l=new k(e?.rows??[]),P();let f=y(l.branches,w.zoom);u&&f&&l.drawn.get(f)?.scrollIntoView({
block:"center"})}g.onclick=e=>{let t=ce(e);C(t),t&&(j(t),m({kind:"open",row:t.index,takeFocus:!1}))};g.onmouseover=e=>{let t=ce(
e);E.textContent=t?$(t.row):N};g.onmouseleave=()=>E.textContent=N;H(g,e=>{let t=ie();if(e.key==="/")T.focus();else if(e.
key==="Escape")C(void 0);else if(e.key==="Backspace")C(y(l.branches,w.zoom)?.parent);else if(t)if(e.key===" ")C(t);else if(e.
key.startsWith("Arrow"))j(l.neighbour(t,e.key)??t);else return X(e,t.index);else return!1;return!0});T.oninput=()=>{F({search:T.
value}),P()};H(T,({key:e})=>{if(e!=="Enter"&&e!=="ArrowDown")return!1;let t=[...l.drawn].filter(([,r])=>r.classList.contains(
"found")),[o]=t.map(([r])=>r).sort((r,i)=>i.row.total-r.row.total);return o&&j(o),g.focus(),!0});document.body.append(s(
"header",{},R,oe),s("header",{},D("callers","Bottom up"),D("libraries","Libraries"),z,ne,T),re,s("main",{},g),E);G(Le);window.
addEventListener("resize",P);window.addEventListener("focus",()=>document.activeElement===document.body&&g.focus());se();function Be({hint:e}){return e?.level?`line ${e.waiting?"waiting":"heat"} level${e.level}`:"line"}function $e(e){let t=h.
files[e.file],o=t?.lines.find(({number:n})=>n===e.line);if(!t||!o?.hint)return[];let r=s("a",{href:`#${M(e)}`},`${t.name}\
:${e.line}`),i=[o.hint.label,r,s("code",{},o.text.trim())];return[s("tr",{},...i.map(n=>s("td",{},n)))]}function Re({title:e,
places:t}){let o=t.flatMap($e);return o.length>0?[s("h2",{},e),s("table",{},...o)]:[]}function Ce({name:e,lines:t},o){let r=t.
map((n,a)=>{let u=n.number>(t[a-1]?.number??0)+1,f=Be(n)+(u?" gap":""),p=[`${n.number}`,n.hint?.label??"",n.text],d=M({file:o,
line:n.number});return s("tr",{id:d,className:f},...p.map(c=>s("td",{},c)))}),i=s("table",{},...r);return[s("h2",{},e),s(
"div",{className:"source"},i)]}var Ne=Array.from(document.body.children).filter(({tagName:e})=>e!=="SCRIPT");document.title=
`${h.title} \xB7 profhint`;document.body.append(s("h1",{},h.title),s("p",{id:"summary"},h.summary.join(" \xB7 ")),...h.lists.
flatMap(Re),s("h2",{},"Flame graph"),s("section",{id:"flame"},...Ne),...h.files.flatMap(Ce));window.dispatchEvent(new Event(
"resize"));})();
