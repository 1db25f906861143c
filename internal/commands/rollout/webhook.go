package rollout

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// NotifyVariable holds the URL of a webhook. The URL is a secret, so no error here quotes a part of it.
const NotifyVariable = "ARGOCD_FANOUT_NOTIFY"

const postPatience = 10 * time.Second

// forChat keeps a text from mentioning anyone. Slack reads <!channel>, and those who copy its API also @channel.
var forChat = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u200b")

// post sends one message, and once more if the host asks for a short pause.
func post(ctx context.Context, webhook string, n news) error {
	ctx, cancel := context.WithTimeout(ctx, postPatience)
	defer cancel()
	n.Text = forChat.Replace(n.Text)
	body, _ := json.Marshal(n) // plain data
	pause, err := send(ctx, webhook, body)
	if pause > 0 && pause < postPatience/2 {
		time.Sleep(pause)
		_, err = send(ctx, webhook, body)
	}
	return err
}

func send(ctx context.Context, webhook string, body []byte) (pause time.Duration, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSpace(webhook), bytes.NewReader(body))
	if err != nil || request.URL.Host == "" || request.URL.Scheme != "https" && request.URL.Scheme != "http" {
		return 0, errors.New("it is no http or https URL")
	}
	request.Header.Set("Content-Type", "application/json")
	// A redirect would make a GET of it, which passes for success.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if failed, is := errors.AsType[*url.Error](err); is && failed.Timeout() {
		return 0, fmt.Errorf("no answer within %s", postPatience)
	} else if err != nil {
		return 0, errors.New("its host cannot be reached, or is not trusted")
	}
	defer response.Body.Close()
	if response.StatusCode < http.StatusMultipleChoices {
		return 0, nil
	}
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16) // else there is no second try
	return time.Duration(seconds) * time.Second, fmt.Errorf("it answers %d %s", response.StatusCode, http.StatusText(response.StatusCode))
}
