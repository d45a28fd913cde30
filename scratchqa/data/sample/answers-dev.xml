<QApairs id='d1'>
<question>
How	much	does	a	travel	box	cost	to	hire	?
</question>
<negative>
Remove	the	wheels	,	then	strap	the	frame	in	.
</negative>
<negative>
Return	the	box	to	the	front	desk	.
</negative>
<negative>
You	can	keep	the	box	for	two	weeks	.
</negative>
<positive>
A	travel	box	is	35	pounds	per	trip	.
</positive>
</QApairs>
<QApairs id='d2'>
<question>
Where	is	a	frame	respray	done	?
</question>
<negative>
New	paint	takes	about	three	weeks	.
</negative>
<positive>
The	frame	is	painted	in	a	room	behind	the	workshop	.
</positive>
<negative>
Yes	,	you	can	have	a	respray	in	any	colour	.
</negative>
<negative>
We	respray	a	frame	for	150	pounds	.
</negative>
</QApairs>
<QApairs id='d3'>
<question>
Where	do	I	return	the	travel	box	?
</question>
<negative>
You	can	keep	the	box	for	two	weeks	.
</negative>
<negative>
Remove	the	wheels	,	then	strap	the	frame	in	.
</negative>
<positive>
Return	the	box	to	the	front	desk	.
</positive>
<negative>
A	travel	box	is	35	pounds	per	trip	.
</negative>
</QApairs>
<QApairs id='d4'>
<question>
How	do	I	print	an	invoice	?
</question>
<negative>
Your	invoice	is	emailed	by	6	pm	on	the	day	you	order	.
</negative>
<negative>
The	accounts	team	sends	each	invoice	.
</negative>
<negative>
No	,	an	invoice	can	not	be	edited	once	it	is	sent	.
</negative>
<positive>
Open	the	invoice	and	press	Print	.
</positive>
</QApairs>
<QApairs id='d5'>
<question>
How	much	does	a	frame	respray	cost	?
</question>
<negative>
The	frame	is	painted	in	a	room	behind	the	workshop	.
</negative>
<negative>
New	paint	takes	about	three	weeks	.
</negative>
<negative>
Yes	,	you	can	have	a	respray	in	any	colour	.
</negative>
<positive>
We	respray	a	frame	for	150	pounds	.
</positive>
</QApairs>
<QApairs id='d6'>
<question>
How	long	does	a	spare	lock	key	take	to	come	?
</question>
<positive>
Allow	one	week	for	a	spare	key	.
</positive>
<negative>
A	spare	key	costs	8	pounds	.
</negative>
<positive>
The	key	should	come	within	seven	days	.
</positive>
<negative>
Enter	the	lock	number	online	and	click	Order	.
</negative>
<negative>
A	new	key	can	stick	because	the	lock	is	dry	.
</negative>
</QApairs>
<QApairs id='d7'>
<question>
Where	does	the	night	ride	start	?
</question>
<negative>
Our	sales	manager	leads	the	ride	.
</negative>
<negative>
Bring	a	spare	because	one	light	may	fail	at	night	.
</negative>
<negative>
The	night	ride	leaves	on	Friday	at	8	pm	.
</negative>
<positive>
We	start	the	ride	outside	the	workshop	.
</positive>
</QApairs>
<QApairs id='d8'>
<question>
How	long	does	a	fork	service	take	?
</question>
<negative>
Our	head	mechanic	works	on	every	fork	.
</negative>
<negative>
The	fee	for	a	fork	service	is	75	pounds	.
</negative>
<negative>
A	fork	needs	care	because	dirt	gets	into	the	oil	.
</negative>
<positive>
We	keep	the	fork	for	two	days	.
</positive>
</QApairs>
<QApairs id='d9'>
<question>
When	is	the	invoice	sent	?
</question>
<positive>
Your	invoice	is	emailed	by	6	pm	on	the	day	you	order	.
</positive>
<negative>
The	accounts	team	sends	each	invoice	.
</negative>
<negative>
Open	the	invoice	and	press	Print	.
</negative>
<negative>
No	,	an	invoice	can	not	be	edited	once	it	is	sent	.
</negative>
</QApairs>
<QApairs id='d10'>
<question>
Can	I	choose	any	colour	for	a	respray	?
</question>
<negative>
New	paint	takes	about	three	weeks	.
</negative>
<negative>
We	respray	a	frame	for	150	pounds	.
</negative>
<positive>
Yes	,	you	can	have	a	respray	in	any	colour	.
</positive>
<negative>
The	frame	is	painted	in	a	room	behind	the	workshop	.
</negative>
</QApairs>
<QApairs id='d11'>
<question>
Can	I	change	the	name	on	an	invoice	?
</question>
<negative>
The	accounts	team	sends	each	invoice	.
</negative>
<negative>
Your	invoice	is	emailed	by	6	pm	on	the	day	you	order	.
</negative>
<negative>
Open	the	invoice	and	press	Print	.
</negative>
<positive>
No	,	an	invoice	can	not	be	edited	once	it	is	sent	.
</positive>
</QApairs>
<QApairs id='d12'>
<question>
How	long	can	I	keep	the	travel	box	?
</question>
<negative>
Remove	the	wheels	,	then	strap	the	frame	in	.
</negative>
<positive>
You	can	keep	the	box	for	two	weeks	.
</positive>
<negative>
A	travel	box	is	35	pounds	per	trip	.
</negative>
<negative>
Return	the	box	to	the	front	desk	.
</negative>
</QApairs>
<QApairs id='d13'>
<question>
When	is	the	night	ride	?
</question>
<negative>
Bring	a	spare	because	one	light	may	fail	at	night	.
</negative>
<negative>
Our	sales	manager	leads	the	ride	.
</negative>
<negative>
We	start	the	ride	outside	the	workshop	.
</negative>
<positive>
The	night	ride	leaves	on	Friday	at	8	pm	.
</positive>
</QApairs>
<QApairs id='d14'>
<question>
How	much	is	a	coffee	in	the	cafe	?
</question>
<negative>
The	cafe	closes	at	4	pm	.
</negative>
<positive>
Coffee	costs	3	pounds	a	cup	.
</positive>
<negative>
You	will	find	the	cafe	upstairs	in	the	showroom	.
</negative>
<negative>
The	cafe	is	run	by	a	team	of	two	cooks	.
</negative>
</QApairs>
<QApairs id='d15'>
<question>
Why	does	a	fork	need	a	service	?
</question>
<negative>
Our	head	mechanic	works	on	every	fork	.
</negative>
<negative>
The	fee	for	a	fork	service	is	75	pounds	.
</negative>
<negative>
We	keep	the	fork	for	two	days	.
</negative>
<positive>
A	fork	needs	care	because	dirt	gets	into	the	oil	.
</positive>
</QApairs>
<QApairs id='d16'>
<question>
How	do	I	pack	the	travel	box	?
</question>
<negative>
Return	the	box	to	the	front	desk	.
</negative>
<negative>
You	can	keep	the	box	for	two	weeks	.
</negative>
<positive>
Remove	the	wheels	,	then	strap	the	frame	in	.
</positive>
<negative>
A	travel	box	is	35	pounds	per	trip	.
</negative>
</QApairs>
<QApairs id='d17'>
<question>
When	do	you	take	old	tyres	?
</question>
<negative>
Yes	,	tyres	from	any	shop	are	welcome	.
</negative>
<negative>
We	recycle	them	because	rubber	does	not	rot	.
</negative>
<positive>
We	take	tyres	on	Saturday	mornings	.
</positive>
<negative>
Leave	old	tyres	in	the	bin	behind	the	workshop	.
</negative>
<negative>
Old	tyres	are	made	into	floor	mats	.
</negative>
</QApairs>
<QApairs id='d18'>
<question>
Who	sends	the	invoice	for	my	order	?
</question>
<negative>
Your	invoice	is	emailed	by	6	pm	on	the	day	you	order	.
</negative>
<positive>
The	accounts	team	sends	each	invoice	.
</positive>
<negative>
No	,	an	invoice	can	not	be	edited	once	it	is	sent	.
</negative>
<negative>
Open	the	invoice	and	press	Print	.
</negative>
</QApairs>
<QApairs id='d19'>
<question>
Why	do	I	need	two	lights	on	the	night	ride	?
</question>
<negative>
The	night	ride	leaves	on	Friday	at	8	pm	.
</negative>
<negative>
Our	sales	manager	leads	the	ride	.
</negative>
<negative>
We	start	the	ride	outside	the	workshop	.
</negative>
<positive>
Bring	a	spare	because	one	light	may	fail	at	night	.
</positive>
</QApairs>
<QApairs id='d20'>
<question>
Why	does	my	spare	lock	key	stick	?
</question>
<negative>
A	spare	key	costs	8	pounds	.
</negative>
<negative>
Allow	one	week	for	a	spare	key	.
</negative>
<positive>
A	new	key	can	stick	because	the	lock	is	dry	.
</positive>
<negative>
Enter	the	lock	number	online	and	click	Order	.
</negative>
<negative>
The	key	should	come	within	seven	days	.
</negative>
</QApairs>
<QApairs id='d21'>
<question>
What	is	the	price	of	a	spare	lock	key	?
</question>
<positive>
A	spare	key	costs	8	pounds	.
</positive>
<negative>
Enter	the	lock	number	online	and	click	Order	.
</negative>
<negative>
A	new	key	can	stick	because	the	lock	is	dry	.
</negative>
<negative>
Allow	one	week	for	a	spare	key	.
</negative>
<negative>
The	key	should	come	within	seven	days	.
</negative>
</QApairs>
<QApairs id='d22'>
<question>
Where	is	the	cafe	?
</question>
<negative>
Coffee	costs	3	pounds	a	cup	.
</negative>
<negative>
The	cafe	is	run	by	a	team	of	two	cooks	.
</negative>
<positive>
You	will	find	the	cafe	upstairs	in	the	showroom	.
</positive>
<negative>
The	cafe	closes	at	4	pm	.
</negative>
</QApairs>
<QApairs id='d23'>
<question>
Why	do	you	recycle	old	tyres	?
</question>
<negative>
Old	tyres	are	made	into	floor	mats	.
</negative>
<negative>
We	take	tyres	on	Saturday	mornings	.
</negative>
<negative>
Leave	old	tyres	in	the	bin	behind	the	workshop	.
</negative>
<positive>
We	recycle	them	because	rubber	does	not	rot	.
</positive>
<negative>
Yes	,	tyres	from	any	shop	are	welcome	.
</negative>
</QApairs>
<QApairs id='d24'>
<question>
When	does	the	cafe	close	?
</question>
<negative>
You	will	find	the	cafe	upstairs	in	the	showroom	.
</negative>
<negative>
Coffee	costs	3	pounds	a	cup	.
</negative>
<negative>
The	cafe	is	run	by	a	team	of	two	cooks	.
</negative>
<positive>
The	cafe	closes	at	4	pm	.
</positive>
</QApairs>
<QApairs id='d25'>
<question>
Where	can	I	recycle	old	tyres	?
</question>
<negative>
We	take	tyres	on	Saturday	mornings	.
</negative>
<negative>
Old	tyres	are	made	into	floor	mats	.
</negative>
<positive>
Leave	old	tyres	in	the	bin	behind	the	workshop	.
</positive>
<negative>
We	recycle	them	because	rubber	does	not	rot	.
</negative>
<negative>
Yes	,	tyres	from	any	shop	are	welcome	.
</negative>
</QApairs>
<QApairs id='d26'>
<question>
How	do	I	order	a	spare	lock	key	?
</question>
<negative>
Allow	one	week	for	a	spare	key	.
</negative>
<positive>
Enter	the	lock	number	online	and	click	Order	.
</positive>
<negative>
A	spare	key	costs	8	pounds	.
</negative>
<negative>
A	new	key	can	stick	because	the	lock	is	dry	.
</negative>
<negative>
The	key	should	come	within	seven	days	.
</negative>
</QApairs>
<QApairs id='d27'>
<question>
Who	leads	the	night	ride	?
</question>
<negative>
The	night	ride	leaves	on	Friday	at	8	pm	.
</negative>
<negative>
Bring	a	spare	because	one	light	may	fail	at	night	.
</negative>
<positive>
Our	sales	manager	leads	the	ride	.
</positive>
<negative>
We	start	the	ride	outside	the	workshop	.
</negative>
</QApairs>
<QApairs id='d28'>
<question>
How	long	does	a	frame	respray	take	?
</question>
<negative>
The	frame	is	painted	in	a	room	behind	the	workshop	.
</negative>
<negative>
We	respray	a	frame	for	150	pounds	.
</negative>
<negative>
Yes	,	you	can	have	a	respray	in	any	colour	.
</negative>
<positive>
New	paint	takes	about	three	weeks	.
</positive>
</QApairs>
<QApairs id='d29'>
<question>
Can	I	bring	old	tyres	from	another	shop	?
</question>
<negative>
Old	tyres	are	made	into	floor	mats	.
</negative>
<negative>
We	take	tyres	on	Saturday	mornings	.
</negative>
<negative>
Leave	old	tyres	in	the	bin	behind	the	workshop	.
</negative>
<positive>
Yes	,	tyres	from	any	shop	are	welcome	.
</positive>
<negative>
We	recycle	them	because	rubber	does	not	rot	.
</negative>
</QApairs>
<QApairs id='d30'>
<question>
Who	does	the	fork	service	?
</question>
<positive>
Our	head	mechanic	works	on	every	fork	.
</positive>
<negative>
The	fee	for	a	fork	service	is	75	pounds	.
</negative>
<negative>
A	fork	needs	care	because	dirt	gets	into	the	oil	.
</negative>
<negative>
We	keep	the	fork	for	two	days	.
</negative>
</QApairs>
<QApairs id='d31'>
<question>
How	much	is	a	fork	service	?
</question>
<negative>
A	fork	needs	care	because	dirt	gets	into	the	oil	.
</negative>
<positive>
The	fee	for	a	fork	service	is	75	pounds	.
</positive>
<negative>
Our	head	mechanic	works	on	every	fork	.
</negative>
<negative>
We	keep	the	fork	for	two	days	.
</negative>
</QApairs>
<QApairs id='d32'>
<question>
Who	runs	the	cafe	?
</question>
<positive>
The	cafe	is	run	by	a	team	of	two	cooks	.
</positive>
<negative>
You	will	find	the	cafe	upstairs	in	the	showroom	.
</negative>
<negative>
The	cafe	closes	at	4	pm	.
</negative>
<negative>
Coffee	costs	3	pounds	a	cup	.
</negative>
</QApairs>
