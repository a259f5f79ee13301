package browser

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"
)

// A Page is a tab that shows a file. Its methods end the test if the browser fails them.
type Page struct {
	tab
	t        testing.TB
	browser  *Browser
	address  string
	loaded   bool
	problems []string
}

type tab struct{ session string }

// Open loads a file in a window of the given size. When the test ends, it fails
// if the page wrote to the console, threw, opened a dialog or made a request.
func (b *Browser) Open(t testing.TB, file string, width, height int) *Page {
	t.Helper()
	return b.Visit(t, (&url.URL{Scheme: "file", Path: file}).String(), width, height)
}

// Visit is Open for an address. Below one that ends in a slash, the page may make requests.
func (b *Browser) Visit(t testing.TB, address string, width, height int) *Page {
	t.Helper()
	p := &Page{t: t, browser: b}
	p.address, _, _ = strings.Cut(address, "#")
	if last := len(b.idle) - 1; last >= 0 {
		p.tab, b.idle = b.idle[last], b.idle[:last]
	} else {
		p.openTab()
	}
	b.pages[p.session] = p
	t.Cleanup(p.close)
	p.Raise()
	p.Resize(width, height, 1)
	p.load("Page.navigate", params{"url": address})
	return p
}

func (p *Page) openTab() {
	var ids struct{ TargetID, SessionID string }
	p.call("Target.createTarget", params{"url": "about:blank"}, &ids)
	p.call("Target.attachToTarget", params{"targetId": ids.TargetID, "flatten": true}, &ids)
	p.session = ids.SessionID
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		p.call(domain+".enable", nil, nil)
	}
}

// Raise brings the page in front of the others. Only that one is drawn.
func (p *Page) Raise() { p.call("Page.bringToFront", nil, nil) }

// Disconnect cuts the page off from the network, or connects it again.
func (p *Page) Disconnect(offline bool) {
	p.call("Network.emulateNetworkConditions", params{"offline": offline, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1}, nil)
}

// Reload loads the page anew, at the address that it has now.
func (p *Page) Reload() { p.load("Page.reload", nil) }

func (p *Page) load(method string, arguments params) {
	p.t.Helper()
	p.loaded = false
	p.call(method, arguments, nil)
	p.awaitLoad()
}

func (p *Page) awaitLoad() {
	p.t.Helper()
	for !p.loaded {
		if _, err := p.browser.read(); err != nil {
			p.t.Fatalf("loading %s: %v", p.address, err)
		}
	}
}

// AwaitReload calls cause, and waits for the page to load itself anew.
func (p *Page) AwaitReload(cause func()) {
	p.t.Helper()
	p.loaded = false
	cause()
	p.awaitLoad()
}

// Renderers returns the ids of the processes that hold pages.
func (p *Page) Renderers() (ids []int) {
	var info struct {
		ProcessInfo []struct {
			Type string
			ID   int
		}
	}
	if err := p.browser.call("", "SystemInfo.getProcessInfo", nil, &info); err != nil {
		p.t.Fatal(err)
	}
	for _, process := range info.ProcessInfo {
		if process.Type == "renderer" {
			ids = append(ids, process.ID)
		}
	}
	return ids
}

func (p *Page) mayRequest(address string) bool {
	return address == p.address || strings.HasPrefix(address, "data:") || strings.HasSuffix(p.address, "/") && strings.HasPrefix(address, p.address)
}

func (p *Page) close() {
	p.Raise()
	for _, problem := range p.Problems() {
		p.t.Errorf("in the browser: %.2000s", problem)
	}
	p.load("Page.navigate", params{"url": "about:blank"})
	p.call("Page.resetNavigationHistory", nil, nil)
	p.call("Emulation.setEmulatedMedia", params{"features": []params{}}, nil)
	p.Simulate("none")
	delete(p.browser.pages, p.session)
	p.browser.idle = append(p.browser.idle, p.tab)
}

// Problems returns, and forgets, what would fail the test at its end.
func (p *Page) Problems() []string {
	p.Settle()
	problems := p.problems
	p.problems = nil
	return problems
}

func (p *Page) notice(m message) {
	switch m.Method {
	case "Page.loadEventFired":
		p.loaded = true
	case "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded", "Page.javascriptDialogOpening":
		p.problems = append(p.problems, m.Method+" "+string(m.Params))
	case "Network.requestWillBeSent":
		var event struct{ Request struct{ URL string } }
		if err := json.Unmarshal(m.Params, &event); err != nil || !p.mayRequest(event.Request.URL) {
			p.problems = append(p.problems, "a request for "+event.Request.URL)
		}
	}
}

func (p *Page) call(method string, arguments params, result any) {
	p.t.Helper()
	if err := p.browser.call(p.session, method, arguments, result); err != nil {
		p.t.Fatal(err)
	}
}

// Eval runs a script, awaits its value, and stores that in result unless it is nil.
func (p *Page) Eval(script string, result any) {
	p.t.Helper()
	var answer struct {
		Result           struct{ Value json.RawMessage }
		ExceptionDetails *struct{ Exception struct{ Description string } }
	}
	p.call("Runtime.evaluate", params{"expression": script, "awaitPromise": true, "returnByValue": result != nil}, &answer)
	if answer.ExceptionDetails != nil {
		p.t.Fatalf("%s\n%s", script, answer.ExceptionDetails.Exception.Description)
	}
	if result == nil {
		return
	}
	if err := json.Unmarshal(answer.Result.Value, result); err != nil {
		p.t.Fatalf("%s gave %s: %v", script, answer.Result.Value, err)
	}
}

// Settle waits until what was asked of the page is on the screen.
func (p *Page) Settle() {
	p.t.Helper()
	p.Eval(`new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))`, nil)
}

// Resize sets the window's size in CSS pixels, and how many real ones each is wide.
func (p *Page) Resize(width, height int, scale float64) {
	p.call("Emulation.setDeviceMetricsOverride", params{"width": width, "height": height, "deviceScaleFactor": scale, "mobile": false}, nil)
}

// Prefer sets the system's colour scheme: "light" or "dark".
func (p *Page) Prefer(scheme string) {
	p.call("Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": scheme}}}, nil)
	p.Settle()
}

// Simulate makes screenshots look as they would with a deficiency such as "deuteranopia", or "none".
func (p *Page) Simulate(deficiency string) {
	p.call("Emulation.setEmulatedVisionDeficiency", params{"type": deficiency}, nil)
}

// A Point is a place in the window.
type Point struct{ X, Y float64 }

func (p *Page) mouse(kind string, at Point, more params) {
	more["type"], more["x"], more["y"] = kind, at.X, at.Y
	p.call("Input.dispatchMouseEvent", more, nil)
}

// Hover moves the pointer.
func (p *Page) Hover(at Point) {
	p.mouse("mouseMoved", at, params{})
	p.Settle()
}

// Wheel turns the wheel; down is positive.
func (p *Page) Wheel(at Point, by float64) {
	p.mouse("mouseWheel", at, params{"deltaX": 0, "deltaY": by})
	p.Settle()
}

// Drag moves the pointer with its button down.
func (p *Page) Drag(from, to Point) {
	p.mouse("mousePressed", from, params{"button": "left", "clickCount": 1})
	p.mouse("mouseMoved", to, params{"button": "left", "buttons": 1})
	p.mouse("mouseReleased", to, params{"button": "left", "clickCount": 1})
	p.Settle()
}

// ClickAt clicks so many times in quick succession.
func (p *Page) ClickAt(at Point, times int) {
	for click := 1; click <= times; click++ {
		p.mouse("mousePressed", at, params{"button": "left", "clickCount": click})
		p.mouse("mouseReleased", at, params{"button": "left", "clickCount": click})
	}
	p.Settle()
}

// Click clicks the first element that matches a selector and holds the text. It must not be covered.
func (p *Page) Click(selector, text string) {
	p.t.Helper()
	arguments, _ := json.Marshal([]string{selector, text})
	var at Point
	p.Eval(`(([selector, text]) => {
		const node = [...document.querySelectorAll(selector)].find(node => node.textContent.includes(text));
		node.scrollIntoView({block: 'nearest'});
		const {x, y, width, height} = node.getBoundingClientRect(), at = {x: x + width / 2, y: y + height / 2};
		if (!node.contains(document.elementFromPoint(at.x, at.y))) throw Error('it cannot be seen');
		return at;
	})(`+string(arguments)+`)`, &at)
	p.ClickAt(at, 1)
}

// Type enters text where the focus is.
func (p *Page) Type(text string) {
	p.call("Input.insertText", params{"text": text}, nil)
	p.Settle()
}

// The browser acts on these keys' codes, and not on their names.
var keyCodes = map[string]int{"PageDown": 34, "End": 35, "Tab": 9}

// Press presses keys, named as in KeyboardEvent.key, perhaps after "Shift+".
func (p *Page) Press(keys ...string) {
	for _, key := range keys {
		modifiers := 0
		if rest, shifted := strings.CutPrefix(key, "Shift+"); shifted {
			key, modifiers = rest, 8
		}
		for _, kind := range []string{"keyDown", "keyUp"} {
			p.call("Input.dispatchKeyEvent", params{"type": kind, "key": key, "modifiers": modifiers, "windowsVirtualKeyCode": keyCodes[key]}, nil)
		}
	}
	p.Settle()
}

// Screenshot returns the window as a PNG.
func (p *Page) Screenshot() []byte {
	p.Settle()
	var shot struct{ Data []byte }
	p.call("Page.captureScreenshot", nil, &shot)
	return shot.Data
}
