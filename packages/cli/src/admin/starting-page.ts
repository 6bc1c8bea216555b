// What a browser is shown until the dashboard is there.
import type { IncomingMessage } from 'node:http'

export const wantsPage = ({ method, headers }: IncomingMessage): boolean =>
  method === 'GET' && headers.accept?.includes('text/html') === true

export const STARTING_HEADERS = { 'content-type': 'text/html; charset=utf-8' }

export const STARTING_PAGE = `<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>millrace</title>
<h1>millrace is starting</h1>
<p>It is loading the app and connecting to its log. The dashboard will appear here by itself.</p>
<script>setTimeout(() => location.reload(), 1000)</script>
</html>`
