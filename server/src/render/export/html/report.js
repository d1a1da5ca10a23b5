"use strict";(()=>{var p=JSON.parse(document.getElementById("data")?.textContent??""),E=({file:e,line:t})=>`F${e}L${t}`;function K({file:e,
line:t}){let o=p.files[e]?.lines.find(({number:r})=>r>=t);o&&(location.hash=E({file:e,line:o.number}))}var de=["callers","libraries","compared"],M;function pe(e){if(e.kind==="fetch"){let t=e.shape;M=p.trees[de.reduce((a,n,s)=>a+
(t[n]?1<<s:0),0)];let r={data:M?{...M,profile:p.title,baseline:p.baseline}:null,filters:[],activity:null};window.dispatchEvent(
new MessageEvent("message",{data:r}))}else if(e.kind==="open"&&e.takeFocus){let t=M?.rows[e.row]?.location;t&&K(t)}}Object.
assign(window,{acquireVsCodeApi:()=>({postMessage:pe,getState:()=>({compared:p.baseline!==null}),setState:()=>{},hasNoFilters:!0})});function _(e){let t=[];return e.map((o,r)=>{let a={row:o,index:r,parent:t[o.depth-1],children:[]};return a.parent?.children.
push(a),t[o.depth]=a,a})}function x(e){let t=[];for(let o=e;o;o=o.parent)t.push(o);return t.reverse()}function N(e){return x(
e).map(({row:t})=>t.function)}function L(e,t){let o,r=e.filter(({parent:a})=>!a);for(let a of t){let n=r.find(({row:s})=>s.
function===a);if(!n)break;o=n,r=n.children}return o}var he={f:"focus",i:"ignore",h:"hide"},B=acquireVsCodeApi(),W=!B.hasNoFilters,u=e=>B.postMessage(e);function q(e){window.
addEventListener("message",t=>e(t.data))}function G(e){let t={...e,...B.getState()};return[t,o=>B.setState(Object.assign(
t,o))]}function i(e,t={},...o){let r=Object.assign(document.createElement(e),t);return r.append(...o),r}function U(e,{function:t}){
let o={webviewSection:"function",function:t,preventDefaultContextMenuItems:!0};t!==null&&(e.dataset.vscodeContext=JSON.stringify(
o))}function J(e,t){let o=he[e.key];return o&&u({kind:"filter",row:t,verb:o}),e.key==="Enter"&&u({kind:"open",row:t,takeFocus:!0}),
!!o||e.key==="Enter"}function H(e,t){e.addEventListener("keydown",o=>{!o.ctrlKey&&!o.metaKey&&!o.altKey&&t(o)&&o.preventDefault()})}
function X({dependency:e}){return e?`
${decodeURIComponent(new URL(e.uri).pathname)}`:""}var Q=20,ue=1,fe=16,I=({total:e,change:t})=>Math.max(0,e+(t?.before??0));function $(e){return[e.name,e.text,e.change?.text].
filter(Boolean).join("  ")}function me({name:e,own:t,total:o,waiting:r,change:a}){if(a){let s=Math.abs(o-a.before)/Math.
max(o,a.before,1);return a.significant?`hsl(${o>a.before?4:212} 90% ${84-20*s}%)`:"hsl(0 0% 82%)"}let n=[...e].reduce((s,m)=>(s*
31+m.charCodeAt(0))%97,0)/97;return r>o/2?`hsl(${196+16*n} ${t?90:55}% ${t?68:78}%)`:t?`hsl(${14+28*n} 95% 66%)`:`hsl(21\
2 22% ${70+10*n}%)`}var y=class{branches;starts=[];whole;drawn=new Map;constructor(t){this.branches=_(t);let o=[0];for(let{
row:r}of this.branches){let a=o[r.depth]??0;this.starts.push(a),[o[r.depth],o[r.depth+1]]=[a+I(r),a]}this.whole=o[0]??0}shareOf(t){
let o=new Set,[r,a]=[0,0];for(let n of this.branches){let s=o.has(n.parent);(s||t(n.row))&&o.add(n),r+=!s&&o.has(n)?n.row.
total:0,a+=n.parent?0:n.row.total}return r/(a||1)}draw(t,o,r){let[a,n]=o?[this.starts[o.index]??0,I(o.row)]:[0,this.whole],
[s,m,v]=[new Set(x(o)),t.clientWidth,document.createDocumentFragment()],d=0;this.drawn=new Map;for(let l of this.branches){
let{row:c,index:w,parent:V}=l,se=!o||c.depth>o.row.depth&&V&&this.drawn.has(V),[ce,A]=s.has(l)?[0,1]:[((this.starts[w]??
0)-a)/n,I(c)/n];if(!s.has(l)&&!(se&&A*m>=ue))continue;let le=c.change?.significant?`${c.label} ${c.change.text}`:c.label,
b=i("div",{id:`frame-${w}`,className:"frame",role:"treeitem",ariaLevel:String(c.depth+1)},A*m>=fe?le:"");b.title=$(c)+X(
c),b.dataset.row=String(w),b.classList.toggle("above",s.has(l)&&l!==o),r&&b.classList.add(r(c)?"found":"faded"),b.style.
setProperty("--colour",me(c)),Object.assign(b.style,{left:`${100*ce}%`,width:`${100*A}%`,top:`${c.depth*Q}px`}),U(b,c),this.
drawn.set(l,b),v.append(b),d=Math.max(d,c.depth+1)}t.style.height=`${d*Q}px`,t.replaceChildren(v)}neighbour(t,o){let r=[
...this.drawn.keys()].filter(({row:n})=>n.depth===t.row.depth);return{ArrowUp:t.parent,ArrowDown:t.children.find(n=>this.
drawn.has(n)),ArrowLeft:r[r.indexOf(t)-1],ArrowRight:r[r.indexOf(t)+1]}[o]}};var be=3;function D(e,t){let[o,r]=t>=2e9?["s",1e9]:t>=2e6?["ms",1e6]:["us",1e3],a=Math.max(0,3-Math.floor(Math.log10(t/r)));
return`${Number((e/r).toFixed(a))}${o}`}function ge({levels:e,waiting:t}){let o=e.map((r,a)=>{let n=i("i",{className:t[a]?
"waiting":""});return n.style.height=`${r}%`,n});return i("div",{className:"track"},...o)}function ve({name:e,value:t}){
let o=t===null?e:`Show only thread ${e}`,r=i("button",{title:o,disabled:t===null},e);return r.onclick=()=>t!==null&&u({kind:"\
thread",value:t}),r}function Y({duration:e,range:t,threads:o}){let r=i("div",{className:"chosen",hidden:!t}),n=i("div",{
id:"tracks",title:"Drag to choose a time range. Click for the whole run."},...o.map(ge),r),s=i("input",{id:"time",ariaLabel:"\
Time range",placeholder:`0..${D(e,e)}`}),m=(d,l)=>{let[c,w]=[Math.min(d,l),Math.max(d,l)];r.hidden=!1,r.style.left=`${100*
c/e}%`,r.style.width=`${100*(w-c)/e}%`,s.value=`${D(c,e)}..${D(w,e)}`},v=({clientX:d})=>{let{left:l,width:c}=n.getBoundingClientRect();
return e*Math.max(0,Math.min(1,(d-l)/c))};return n.onpointerdown=d=>{d.button===0&&(n.setPointerCapture(d.pointerId),n.onpointermove=
l=>m(v(d),v(l)),n.onpointerup=l=>{n.onpointermove=n.onpointerup=null,u({kind:"time",range:Math.abs(l.clientX-d.clientX)<
be?null:s.value})})},s.onchange=()=>u({kind:"time",range:s.value}),t&&m(...t),[i("div",{id:"threads"},...o.map(ve)),n,s]}var we=.05,xe=W?" \xB7 F, I, H: focus, ignore, hide":"",Z=`Click or Space: zoom \xB7 Esc: out \xB7 Enter: source${xe} \xB7 \
/: search`,ye="Red grew, blue shrank, grey is within noise. Widths are of both runs together.",[g,F]=G({callers:!1,libraries:!1,
compared:!1,search:"",zoom:[],selected:[]}),R=i("span",{id:"title"}),ee=i("span",{id:"filters"}),te=i("div",{id:"strip"}),
oe=i("span",{id:"found",role:"status"}),T=i("p",{id:"details"}),f=i("div",{id:"graph",tabIndex:0,role:"tree",ariaLabel:"\
Flame graph"}),k=i("input",{id:"search",type:"search",placeholder:"Search",ariaLabel:"Search",value:g.search}),h=new y([]),
S=Z,re=()=>x(L(h.branches,g.selected)).findLast(t=>h.drawn.has(t))??h.drawn.keys().next().value;function ne(){let{callers:e,
libraries:t,compared:o}=g;u({kind:"fetch",shape:{callers:e,libraries:t,compared:o,minShare:we}})}function ie(){let e=re(),
t=e&&h.drawn.get(e);f.querySelector("[aria-selected]")?.removeAttribute("aria-selected"),t?.setAttribute("aria-selected",
"true"),f.setAttribute("aria-activedescendant",t?.id??"")}function P(){let e=g.search.trim().toLowerCase(),t=o=>[o.name,
o.label].some(r=>r.toLowerCase().includes(e));h.draw(f,L(h.branches,g.zoom),e?t:void 0),oe.textContent=e?`~${(100*h.shareOf(
t)).toFixed(1)}%`:"",ie()}function j(e){F({selected:N(e)}),ie(),T.textContent=$(e.row),h.drawn.get(e)?.scrollIntoView({block:"\
nearest"})}function C(e){F({zoom:N(e)}),P()}function ae({target:e}){return h.branches[Number(e.dataset.row??NaN)]}function O(e,t){
let o=i("input",{id:e,type:"checkbox",checked:g[e]});return o.onchange=()=>{F({[e]:o.checked,...e==="compared"?{}:{zoom:[],
selected:[]}}),ne()},i("label",{},o,t)}function ke(e){let t=i("button",{className:"chip",title:`Remove the filter: ${e}`},
`${e} \xD7`);return t.onclick=()=>u({kind:"clear",filter:e}),t}var z=O("compared","Change");function Te({data:e,filters:t,
activity:o}){let r=!!e?.baseline&&g.compared,[a]=e?.heading.split(" \xB7 ")??[];R.textContent=e?`${e.profile} \xB7 ${a}${r?
` \xB7 against ${e.baseline}`:""}`:"No profile is loaded.",R.title=R.textContent,ee.replaceChildren(...t.map(ke));let n=document.
activeElement?.id==="time",s=i("p",{className:"note"},"This profile has no times, so it has no time range.");te.replaceChildren(
...o?Y(o):e?[s]:[]),n&&document.getElementById("time")?.focus(),z.title=e?.baseline?`Against ${e.baseline}`:"Choose a ba\
seline first",z.control?.toggleAttribute("disabled",!e?.baseline),S=(e?.estimated?"Paths (~) are estimated from a call g\
raph. ":"")+(r?ye:Z),T.textContent=S,h=new y(e?.rows??[]),P()}f.onclick=e=>{let t=ae(e);C(t),t&&(j(t),u({kind:"open",row:t.
index,takeFocus:!1}))};f.onmouseover=e=>{let t=ae(e);T.textContent=t?$(t.row):S};f.onmouseleave=()=>T.textContent=S;H(f,
e=>{let t=re();if(e.key==="/")k.focus();else if(e.key==="Escape")C(void 0);else if(e.key==="Backspace")C(L(h.branches,g.
zoom)?.parent);else if(t)if(e.key===" ")C(t);else if(e.key.startsWith("Arrow"))j(h.neighbour(t,e.key)??t);else return J(
e,t.index);else return!1;return!0});k.oninput=()=>{F({search:k.value}),P()};H(k,({key:e})=>{if(e!=="Enter"&&e!=="ArrowDo\
wn")return!1;let t=[...h.drawn].filter(([,r])=>r.classList.contains("found")),[o]=t.map(([r])=>r).sort((r,a)=>a.row.total-
r.row.total);return o&&j(o),f.focus(),!0});document.body.append(i("header",{},R,ee),i("header",{},O("callers","Bottom up"),
O("libraries","Libraries"),z,oe,k),te,i("main",{},f),T);q(Te);window.addEventListener("resize",P);window.addEventListener(
"focus",()=>document.activeElement===document.body&&f.focus());ne();function Ee({hint:e}){return e?.level?`line ${e.waiting?"waiting":"heat"} level${e.level}`:"line"}function Me(e){let t=p.
files[e.file],o=t?.lines.find(({number:n})=>n===e.line);if(!t||!o?.hint)return[];let r=i("a",{href:`#${E(e)}`},`${t.name}\
:${e.line}`),a=[o.hint.label,r,i("code",{},o.text.trim())];return[i("tr",{},...a.map(n=>i("td",{},n)))]}function Le({title:e,
places:t}){let o=t.flatMap(Me);return o.length>0?[i("h2",{},e),i("table",{},...o)]:[]}function Be({name:e,lines:t},o){let r=t.
map((n,s)=>{let m=n.number>(t[s-1]?.number??0)+1,v=Ee(n)+(m?" gap":""),d=[`${n.number}`,n.hint?.label??"",n.text],l=E({file:o,
line:n.number});return i("tr",{id:l,className:v},...d.map(c=>i("td",{},c)))}),a=i("table",{},...r);return[i("h2",{},e),i(
"div",{className:"source"},a)]}var $e=Array.from(document.body.children).filter(({tagName:e})=>e!=="SCRIPT");document.title=
`${p.title} \xB7 profhint`;document.body.append(i("h1",{},p.title),i("p",{id:"summary"},p.summary.join(" \xB7 ")),...p.lists.
flatMap(Le),i("h2",{},"Flame graph"),i("section",{id:"flame"},...$e),...p.files.flatMap(Be));window.dispatchEvent(new Event(
"resize"));})();
